import { DefaultDeserializer, DefaultSerializer } from "node:v8";
import { type Log, warnOnce } from "../../core/log.js";
import type { Scheduler, Timer } from "../../core/time/scheduler.js";
import type { DebuggerStops } from "../debugger-stops.js";
import { type Batch, Outbox, sizeOf } from "./bus-outbox.js";
import type { BusTransport } from "./bus-transport.js";
import type { Directory } from "./directory.js";

/** The name of a sort of message, with its type and its answer's: `const KICK: Subject<Kick, boolean> = "admin.kick"`. */
export type Subject<Message, Answer = void> = string & { readonly types?: (message: Message) => Answer };

/**
 * Why a question has no answer. After the first three it has surely not been handled. full: this process's queue is full;
 * unreachable: the other process is gone, or one of the two is cut off; unhandled: it has no handler for the subject;
 * lost: the process has died or a connection has broken meanwhile; failed: the handler has thrown.
 */
export type BusFailure = "full" | "unreachable" | "unhandled" | "lost" | "failed" | "timeout";

export type Outcome<Answer> = { failure?: undefined; answer: Answer } | { failure: BusFailure };

/** `from` is the sender's id. Only the first `reply` counts, and none does for a message that is no question. */
export type Handler<Message, Answer> = (
  message: Message,
  from: string,
  reply: (answer: Answer) => void,
) => void;

export interface Subscriber<Message> {
  onMessage(message: Message, from: string): void;
  /** Some of the channel's messages may have been lost. */
  onMissed?(): void;
}

export interface BusOptions {
  directory: Pick<Directory, "id" | "request">;
  scheduler: Scheduler;
  stops: DebuggerStops;
  log: Log;
  /** Undefined for a process that runs alone. */
  transport: BusTransport | undefined;
}

/** A message or a question has its subject; a question and its answer share a number above 0. */
type Envelope = [subject: string, question: number, body: unknown];

interface Question {
  readonly to: string;
  readonly timer: Timer;
  readonly done: (outcome: Outcome<never>) => void;
}

// The subjects of the bus's own envelopes.
const ANSWER = "=";
const FAILURE = "!";
const MISSED = "?";
const PUBLISHED = "#";

// The transport's channels are "@" and a process's id, "#" and a channel of the bus, and this one.
const EVERYONE = "*";

/** The limit on what waits for the transport, and separately on what waits for this process itself. */
const MOST_QUEUED_BYTES = 16 * 1024 * 1024;
/** With losses on more channels than this, every subscriber everywhere is told. */
const MOST_LOSSES = 1000;
const ASK_SECONDS = 10;
const LIVENESS_SECONDS = 1;

function ignore(): void {}

/**
 * Carries plain data between the processes of a cluster, or within a process that runs alone. Each message arrives at most
 * once, and after all that its sender sent before. No handler or callback runs inside the call that causes it.
 * A message is copied only if it leaves the process, and only at the end of the turn, so nobody may change it after sending.
 */
export class Bus {
  readonly id: string;
  /** How many messages have been sent, received, and dropped for a full queue or a broken connection. */
  readonly counts = { sent: 0, received: 0, dropped: 0 };
  private readonly scheduler: Scheduler;
  private readonly inbox: string;
  private readonly handlers = new Map<string, Handler<never, unknown>>();
  private readonly subscribers = new Map<string, Set<Subscriber<never>>>();
  private readonly missedListeners: (() => void)[] = [];
  private readonly questions = new Map<number, Question>();
  private lastQuestion = 0;
  private livenessCheck: Timer | undefined;
  private readonly outbox = new Outbox<Envelope>();
  /** What is in the outbox, and what the transport has yet to confirm. */
  private outgoingBytes = 0;
  private isFlushPlanned = false;
  /** The channels whose readers have yet to be told that they have missed a message of this process. */
  private readonly losses = new Set<string>();
  private hasLostEverywhere = false;
  private local: [channel: string, Envelope][] = [];
  private localBytes = 0;
  private readonly localLosses = new Set<string>();
  private isUp = false;
  private hasStarted = false;
  private isClosed = false;
  private readonly warnOnce: (text: string) => void;

  constructor(private readonly options: BusOptions) {
    this.id = options.directory.id;
    this.inbox = `@${this.id}`;
    this.scheduler = options.scheduler;
    this.warnOnce = warnOnce(options.log);
    options.transport?.start({
      onUp: () => this.onUp(),
      onDown: () => this.onDown(),
      onPacket: (channel, packet) => this.onPacket(channel, packet),
    });
    this.hasStarted = true;
  }

  /** A subject has one handler in a process. A message that finds none is dropped. */
  handle<Message, Answer>(subject: Subject<Message, Answer>, handler: Handler<Message, Answer>): void {
    this.handlers.set(subject, handler);
  }

  /** The listener is called when something that was sent or broadcast to this process may have been lost. */
  onMissed(listener: () => void): void {
    this.missedListeners.push(listener);
  }

  /** Sends to one process, which may be this one. Returns false if the message has been dropped already. */
  send<Message>(to: string, subject: Subject<Message, unknown>, message: Message): boolean {
    return this.post(to, [subject, 0, message]) === undefined;
  }

  /** Sends to every process, this one included. */
  broadcast<Message>(subject: Subject<Message, unknown>, message: Message): boolean {
    return this.postToMany(EVERYONE, [subject, 0, message]);
  }

  /** Sends to the channel's subscribers in every process, this one included. */
  publish<Message>(channel: Subject<Message>, message: Message): boolean {
    return this.postToMany(`#${channel}`, [PUBLISHED, 0, message]);
  }

  /** Returns the function that ends the subscription. */
  subscribe<Message>(channel: Subject<Message>, subscriber: Subscriber<Message>): () => void {
    const { transport } = this.options;
    const name = `#${channel}`;
    const subscribers = this.subscribers.get(name) ?? new Set();
    if (subscribers.size === 0 && this.isUp) transport!.subscribe(name);
    this.subscribers.set(name, subscribers.add(subscriber));
    return () => {
      if (!subscribers.delete(subscriber) || subscribers.size > 0) return;
      this.subscribers.delete(name);
      if (this.isUp) transport!.unsubscribe(name);
    };
  }

  /** Asks one process, which may be this one. `done` is called exactly once. */
  ask<Message, Answer>(
    to: string,
    subject: Subject<Message, Answer>,
    message: Message,
    done: (outcome: Outcome<Answer>) => void,
    seconds = ASK_SECONDS,
  ): void {
    const number = ++this.lastQuestion;
    const failure = this.post(to, [subject, number, message]);
    if (failure !== undefined) return this.scheduler.soon(() => done({ failure }));
    const timer = this.options.stops.timeout(seconds, () => this.settle(number, { failure: "timeout" }));
    this.questions.set(number, { to, timer, done });
    if (to !== this.id) this.planLivenessCheck();
  }

  /** Asks every live process, this one included. `done` gets each one's outcome by its id, or undefined without a directory. */
  askAll<Message, Answer>(
    subject: Subject<Message, Answer>,
    message: Message,
    done: (outcomes: Map<string, Outcome<Answer>> | undefined) => void,
    seconds = ASK_SECONDS,
  ): void {
    this.options.directory.request("listProcesses", {}, (listed) => {
      if (listed === undefined) return this.scheduler.soon(() => done(undefined));
      const outcomes = new Map<string, Outcome<Answer>>();
      const collect = (id: string) => (outcome: Outcome<Answer>) => {
        if (outcomes.set(id, outcome).size === listed.processes.length) done(outcomes);
      };
      for (const { id } of listed.processes) this.ask(id, subject, message, collect(id), seconds);
    });
  }

  /** Sends what is queued, and fails the open questions. Whoever made the transport closes it. */
  close(): void {
    this.flush();
    this.isClosed = true;
    this.isUp = false;
    this.scheduler.cancel(this.livenessCheck);
    this.failQuestions(() => true);
  }

  private post(to: string, envelope: Envelope): BusFailure | undefined {
    this.counts.sent++;
    const bytes = sizeOf(envelope);
    return to === this.id
      ? this.queueLocal(this.inbox, envelope, bytes)
      : this.queue(`@${to}`, envelope, bytes);
  }

  private postToMany(channel: string, envelope: Envelope): boolean {
    this.counts.sent++;
    const bytes = sizeOf(envelope);
    const isForHere = channel === EVERYONE || this.subscribers.has(channel);
    const here = isForHere ? this.queueLocal(channel, envelope, bytes) : undefined;
    const there = this.options.transport && this.queue(channel, envelope, bytes);
    return here === undefined && there === undefined;
  }

  private queueLocal(channel: string, envelope: Envelope, bytes: number): BusFailure | undefined {
    if (this.isClosed) return "unreachable";
    if (this.localBytes >= MOST_QUEUED_BYTES) {
      this.counts.dropped++;
      if (!isQuestion(envelope)) this.localLosses.add(channel);
      return "full";
    }
    if (this.local.length === 0) this.scheduler.soon(() => this.deliverLocal());
    this.local.push([channel, envelope]);
    this.localBytes += bytes;
    return undefined;
  }

  private deliverLocal(): void {
    const { local } = this;
    const losses = [...this.localLosses];
    this.local = [];
    this.localBytes = 0;
    this.localLosses.clear();
    for (const [channel, envelope] of local) this.deliver(channel, this.id, envelope);
    for (const channel of losses) this.reportMissed(channel);
  }

  private queue(channel: string, envelope: Envelope, bytes: number): BusFailure | undefined {
    if (!this.isUp || this.outgoingBytes >= MOST_QUEUED_BYTES) {
      this.noteLoss(channel, envelope);
      return this.isUp ? "full" : "unreachable";
    }
    this.queueLossNotices();
    this.addToOutbox(channel, envelope, bytes);
    return undefined;
  }

  private addToOutbox(channel: string, envelope: Envelope, bytes: number): void {
    this.outbox.add(channel, channel.startsWith("@"), envelope, bytes);
    this.outgoingBytes += bytes;
    if (this.isFlushPlanned) return;
    this.isFlushPlanned = true;
    this.scheduler.atEndOfTurn(() => this.flush());
  }

  /** The loss of a question concerns only the process that has asked. */
  private noteLoss(channel: string, envelope: Envelope): void {
    this.counts.dropped++;
    if (isQuestion(envelope)) return;
    if (this.losses.size < MOST_LOSSES) this.losses.add(channel);
    else this.hasLostEverywhere = true;
  }

  private queueLossNotices(): void {
    if (this.losses.size === 0 || !this.isUp) return;
    for (const channel of this.hasLostEverywhere ? [EVERYONE] : this.losses)
      this.addToOutbox(channel, [MISSED, 0, this.hasLostEverywhere], 0);
    this.losses.clear();
    this.hasLostEverywhere = false;
  }

  private flush(): void {
    this.isFlushPlanned = false;
    for (const batch of this.outbox.take()) {
      if (!this.isUp) {
        this.onPublished(batch, undefined);
        continue;
      }
      const serializer = new DefaultSerializer();
      serializer.writeHeader();
      serializer.writeValue(this.id);
      serializer.writeValue(batch.messages);
      const done = (receivers: number | undefined): void => this.onPublished(batch, receivers);
      this.options.transport!.publish(batch.channel, serializer.releaseBuffer(), done);
    }
  }

  private onPublished({ channel, messages, bytes }: Batch<Envelope>, receivers: number | undefined): void {
    this.outgoingBytes -= bytes;
    if (receivers === undefined) for (const envelope of messages) this.noteLoss(channel, envelope);
    if (receivers === undefined || receivers === 0) {
      const failure = receivers === 0 ? "unreachable" : "lost";
      for (const envelope of messages) if (isQuestion(envelope)) this.settle(envelope[1], { failure });
    }
    this.queueLossNotices();
  }

  private onUp(): void {
    if (this.isClosed) return;
    this.isUp = true;
    for (const channel of [this.inbox, EVERYONE, ...this.subscribers.keys()])
      this.options.transport!.subscribe(channel);
    this.queueLossNotices();
    if (this.hasStarted) this.reportAllMissed();
  }

  private onDown(): void {
    this.isUp = false;
    this.failQuestions((to) => to !== this.id);
  }

  private onPacket(channel: string, packet: Uint8Array): void {
    let from: string;
    let envelopes: Envelope[];
    try {
      const deserializer = new DefaultDeserializer(packet);
      deserializer.readHeader();
      from = deserializer.readValue() as string;
      if (from === this.id) return;
      envelopes = [...(deserializer.readValue() as Envelope[])];
    } catch (error) {
      this.warnOnce(`Cannot read a message from another process: ${(error as Error).message}`);
      return this.reportMissed(channel);
    }
    for (const envelope of envelopes) this.deliver(channel, from, envelope);
  }

  private deliver(channel: string, from: string, envelope: Envelope): void {
    if (this.isClosed) return;
    const [subject, number, body] = envelope;
    this.counts.received++;
    try {
      if (subject === ANSWER) this.settle(number, { answer: body as never });
      else if (subject === FAILURE) this.settle(number, { failure: body as BusFailure });
      else if (subject === MISSED && body === true) this.reportAllMissed();
      else if (subject === MISSED) this.reportMissed(channel);
      else if (subject === PUBLISHED)
        for (const subscriber of this.subscribers.get(channel) ?? [])
          subscriber.onMessage(body as never, from);
      else this.runHandler(from, envelope);
    } catch (error) {
      // One handler's fault must not cost the rest of the batch.
      this.options.log("error", `A message from the process ${from} has failed: ${(error as Error).stack}`);
      if (isQuestion(envelope)) this.post(from, [FAILURE, number, "failed"]);
    }
  }

  private runHandler(from: string, [subject, number, body]: Envelope): void {
    const handler = this.handlers.get(subject);
    if (number === 0) handler?.(body as never, from, ignore);
    else if (handler === undefined) this.post(from, [FAILURE, number, "unhandled"]);
    else handler(body as never, from, (answer) => void this.post(from, [ANSWER, number, answer]));
  }

  private reportMissed(channel: string): void {
    if (!channel.startsWith("#")) for (const listener of this.missedListeners) listener();
    else for (const subscriber of this.subscribers.get(channel) ?? []) subscriber.onMissed?.();
  }

  private reportAllMissed(): void {
    for (const channel of [EVERYONE, ...this.subscribers.keys()]) this.reportMissed(channel);
  }

  private settle(number: number, outcome: Outcome<never>): void {
    const question = this.questions.get(number);
    if (question === undefined) return;
    this.questions.delete(number);
    this.scheduler.cancel(question.timer);
    question.done(outcome);
  }

  private failQuestions(isLost: (to: string) => boolean): void {
    const lost = [...this.questions].filter(([, { to }]) => isLost(to));
    for (const [number] of lost) this.settle(number, { failure: "lost" });
  }

  /** A question to a process that has died fails when that one's lease ends, however long its own time limit is. */
  private planLivenessCheck(): void {
    this.livenessCheck ??= this.scheduler.after(LIVENESS_SECONDS, () => {
      const asked = new Set([...this.questions.values()].map(({ to }) => to));
      asked.delete(this.id);
      this.livenessCheck = undefined;
      if (asked.size > 0) this.planLivenessCheck();
      for (const id of asked) {
        this.options.directory.request("isAlive", { id }, (isAlive) => {
          if (isAlive === false) this.failQuestions((to) => to === id);
        });
      }
    });
  }
}

function isQuestion([subject, number]: Envelope): boolean {
  return number > 0 && subject !== ANSWER && subject !== FAILURE;
}
