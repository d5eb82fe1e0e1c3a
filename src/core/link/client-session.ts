import type { ClientManager } from "../rpc/client-manager.js";
import { NetError } from "../rpc/net-error.js";
import { ClientLink, type Dial } from "./client-link.js";
import type { Hello, Welcome } from "./frames.js";
import type { LinkContext } from "./link.js";

/**
 * What becomes of one join. Neither is called from inside `join` or `leave`.
 * @noSelf
 */
export interface JoinEvents<Bytes> {
  /** Returns what went wrong, if anything did. */
  onReload?: (pack: Bytes) => string | undefined;
  onReloadFailed?: (problem: string) => void;
  onJoined: (welcome: Welcome) => void;
  /** Exactly once, after the callbacks of the requests that were waiting. */
  onEnded: (code: number, reason: string) => void;
}

/** Ties a client's manager to one link at a time. */
export class ClientSession<Value, Bytes, Callback> {
  private link: ClientLink<Bytes> | undefined = undefined;

  constructor(
    private readonly context: LinkContext<Bytes>,
    private readonly manager: ClientManager<Value, Bytes, Callback>,
    private readonly dial: Dial<Bytes>,
    private readonly connectTimeout: number,
  ) {}

  /** True from a join until its end. */
  isActive(): boolean {
    return this.link !== undefined;
  }

  join(hello: Hello, events: JoinEvents<Bytes>): void {
    const { context, manager } = this;
    this.link?.close("left");
    manager.expectPeer();
    let hasJoined = false;
    this.link = new ClientLink(context, this.dial, hello, this.connectTimeout, manager, {
      onWelcome: (welcome) => {
        hasJoined = true;
        manager.adopt(welcome.limits, welcome.requestTimeout);
        manager.connect(this.link!);
        events.onJoined(welcome);
      },
      onReload: (pack) => {
        const problem = events.onReload?.(pack);
        if (problem !== undefined) this.link?.reportFailedReload(problem);
      },
      onReloadFailed: (problem) => events.onReloadFailed?.(problem),
      onClosed: (reason, byServer) => {
        this.link = undefined;
        manager.disconnect();
        const code = byServer && !hasJoined ? NetError.E_REFUSED : NetError.E_DISCONNECTED;
        context.scheduler.soon(() => events.onEnded(code, reason));
      },
    });
  }

  leave(): void {
    if (this.link === undefined) this.manager.disconnect();
    else this.link.close("left");
  }
}
