import { once } from "node:events";
import * as http from "node:http";
import * as https from "node:https";
import * as net from "node:net";
import * as tls from "node:tls";
import { InputError } from "../../core/js/input-error.js";
import type { Socket, SocketListener } from "../../core/link/socket.js";
import type { Log } from "../../core/log.js";
import type { Settings } from "../../game/settings.js";
import { acceptTcp } from "../../transport/tcp.js";
import { parsePublicAddress } from "../../transport/udp-address.js";
import { WebRtcPort } from "../../transport/webrtc-port.js";
import { acceptWebSockets } from "../../transport/websocket-server.js";
import { FEW_SOCKETS } from "../gateway/addresses.js";
import { forwardedAddress, normalizeAddress } from "./client-address.js";
import type { Certificate, PortOptions } from "./port-options.js";
import { UnclaimedSockets } from "./unclaimed-sockets.js";

type Accept = (socket: Socket<Uint8Array>, address: string, isTcp: boolean) => SocketListener<Uint8Array>;

/** The server's listening sockets. */
export class Ports {
  url = "";
  port = 0;
  tcpUrl: string | undefined;
  metricsUrl: string | undefined;
  adminUrl: string | undefined;
  udp: WebRtcPort | undefined;
  private metrics: http.Server | undefined;
  private admin: http.Server | undefined;
  /** Until this is set, connections are turned away. */
  private accept: Accept | undefined;
  private readonly web: http.Server;
  private readonly tcp: net.Server | undefined;

  constructor(
    private readonly options: PortOptions & { host: string; port: number },
    settings: Settings,
    serveFiles: http.RequestListener,
    private readonly log: Log,
  ) {
    const timeout = Math.ceil(settings.connectTimeout * 1000);
    const proxyHops = Number(options.trustProxy ?? 0);
    const limits = {
      headersTimeout: timeout,
      requestTimeout: timeout,
      connectionsCheckingInterval: Math.min(timeout, 2000),
    };
    const secure = options.tls && { ...checkCertificate(options.tls), handshakeTimeout: timeout };
    this.web = secure
      ? https.createServer({ ...limits, ...secure }, serveFiles)
      : http.createServer(limits, serveFiles);
    // This ends a socket that sends nothing. A download gets longer, and `ws` lifts the limit from a WebSocket.
    this.web.setTimeout(timeout);
    const unclaimed = new UnclaimedSockets(settings.limits);
    acceptWebSockets(this.web, (socket, stream, request) => {
      unclaimed.claim(stream);
      const forwarded = forwardedAddress(request, proxyHops);
      return this.admit(socket, false, forwarded ?? stream.remoteAddress);
    });
    const onStream = (stream: net.Socket): void => {
      unclaimed.claim(stream);
      acceptTcp(stream, (socket) => this.admit(socket, true, stream.remoteAddress));
    };
    if (options.tcpPort !== undefined) {
      this.tcp = secure
        ? tls.createServer(secure, onStream).on("tlsClientError", (_, stream) => stream.destroy())
        : net.createServer(onStream);
    }
    for (const server of this.servers()) {
      unclaimed.watch(server, server === this.web && proxyHops > 0);
      // A backstop, for players, for the sockets at the two steps before a Hello, and for those that are closing.
      server.maxConnections = (settings.limits.connections + FEW_SOCKETS) * 4;
    }
  }

  async listen(): Promise<void> {
    const { host, port, tcpPort, udpPort, udpAddress } = this.options;
    const publicAddress = udpAddress === undefined ? undefined : parsePublicAddress(udpAddress);
    const isSecure = this.options.tls !== undefined;
    const name = nameOf(host);
    this.port = await this.bind(this.web, port);
    this.url = `${isSecure ? "wss" : "ws"}://${name}:${this.port}`;
    if (udpPort !== "off") {
      const { address } = this.web.address() as net.AddressInfo;
      this.udp = new WebRtcPort({ host: address, port: udpPort ?? this.port, publicAddress, log: this.log });
    }
    if (this.tcp !== undefined)
      this.tcpUrl = `${isSecure ? "tls" : "tcp"}://${name}:${await this.bind(this.tcp, tcpPort!)}`;
  }

  async listenForMetrics(port: number, answer: http.RequestListener): Promise<void> {
    const { metricsHost = "127.0.0.1" } = this.options;
    this.metrics = http.createServer(answer);
    this.metricsUrl = `http://${nameOf(metricsHost)}:${await this.bind(this.metrics, port, metricsHost)}/metrics`;
  }

  /** `flag` is what chooses the port, for the error if it is taken. */
  async listenForAdmin(port: number, answer: http.RequestListener, flag: string): Promise<void> {
    const { adminHost = "127.0.0.1" } = this.options;
    const secure = /^(127\.[\d.]+|::1|localhost)$/.test(adminHost) ? undefined : this.options.tls;
    this.admin = secure ? https.createServer(secure, answer) : http.createServer(answer);
    const bound = await this.bind(this.admin, port, adminHost, `Choose another ${flag}.`);
    this.adminUrl = `${secure ? "https" : "http"}://${nameOf(adminHost)}:${bound}/`;
  }

  /** For a primary: frees the ports on which its workers are to listen. */
  async leaveToWorkers(): Promise<void> {
    const closing = [this.web, this.tcp, this.admin].flatMap((server) =>
      server === undefined ? [] : once(server.close(), "close"),
    );
    this.web.closeAllConnections();
    this.admin?.closeAllConnections();
    await Promise.all(closing);
  }

  open(accept: Accept): void {
    this.accept = accept;
  }

  /** New connections get this certificate. Throws if it cannot be used. */
  setCertificate(certificate: Certificate): void {
    if (this.options.tls === undefined) throw new InputError("The server was started without TLS.");
    checkCertificate(certificate);
    for (const server of this.servers())
      if (server instanceof tls.Server) server.setSecureContext(certificate);
  }

  /** Takes no more connections, and resolves when the last one has ended. */
  async close(): Promise<void> {
    this.accept = undefined;
    const closing = this.servers()
      .filter((server) => server.listening)
      .map((server) => once(server.close(), "close"));
    this.web.closeAllConnections();
    this.metrics?.closeAllConnections();
    this.admin?.closeAllConnections();
    await Promise.all([...closing, this.udp?.close()]);
  }

  private servers(): net.Server[] {
    return [this.web, this.tcp, this.metrics, this.admin].filter((server) => server !== undefined);
  }

  private admit(
    socket: Socket<Uint8Array>,
    isTcp: boolean,
    address: string | undefined,
  ): SocketListener<Uint8Array> {
    if (this.accept !== undefined) return this.accept(socket, normalizeAddress(address) ?? "", isTcp);
    socket.abort();
    return { receive() {}, closed() {}, violated() {} };
  }

  private async bind(
    server: net.Server,
    port: number,
    host = this.options.host,
    advice = "Choose another port or host.",
  ): Promise<number> {
    await once(server.listen(port, host), "listening").catch((error: Error) => {
      throw new InputError(`Cannot listen on ${host}, port ${port}: ${error.message}. ${advice}`);
    });
    // An error here, such as running out of file descriptors, must not stop those who are connected.
    server.on("error", (error) => this.log("error", `Cannot accept a connection: ${error.message}`));
    return (server.address() as net.AddressInfo).port;
  }
}

function nameOf(host: string): string {
  return net.isIPv6(host) ? `[${host}]` : host;
}

function checkCertificate(pair: Certificate): Certificate {
  try {
    tls.createSecureContext(pair);
    return pair;
  } catch (error) {
    throw new InputError(
      `The certificate and key cannot be used: ${(error as Error).message}. Both must be PEM, and belong together.`,
    );
  }
}
