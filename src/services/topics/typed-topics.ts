import { deserialize, serialize } from "node:v8";
import { refuseInTransaction } from "../../api/typescript-methods.js";
import { guarded } from "../../core/js/typed.js";
import type { RoomContext } from "../../server/room/context.js";
import { Subscriptions } from "./subscriptions.js";

export interface SubscribeOptions {
  /** Is called when values may have been lost. Without it, that is logged. */
  onMissed?: (topic: string) => unknown;
}

interface Subscriber extends SubscribeOptions {
  readonly listener: (value: never, topic: string) => unknown;
}

function checkTopic(topic: unknown): void {
  if (typeof topic !== "string" || !/^\P{Cs}{1,128}$/u.test(topic))
    throw new TypeError("a topic is a text of 1 to 128 characters");
}

/** A TypeScript room's topics. */
export class RoomTopics {
  readonly #room: RoomContext;
  #state: { subscriptions: Subscriptions; byTopic: Map<string, Set<Subscriber>> } | undefined;

  constructor(room: RoomContext) {
    this.#room = room;
  }

  /** Gives a copy of the value to the topic's subscribers in every room. False if it is known already that some will miss it. */
  publish(topic: string, value: unknown): boolean {
    refuseInTransaction("Publishing");
    checkTopic(topic);
    return this.#open().subscriptions.publish(topic, serialize(value));
  }

  /** Calls the listener for each value that any room publishes, until the room closes or the returned function is called. */
  subscribe<Value = unknown>(
    topic: string,
    listener: (value: Value, topic: string) => unknown,
    { onMissed }: SubscribeOptions = {},
  ): () => void {
    refuseInTransaction("Subscribing");
    checkTopic(topic);
    const { subscriptions, byTopic } = this.#open();
    const subscriber = { listener, onMissed };
    const subscribers = byTopic.get(topic) ?? new Set();
    if (subscribers.size === 0)
      subscriptions.listen(topic, (bytes) => this.#deliver(topic, subscribers, bytes));
    byTopic.set(topic, subscribers.add(subscriber));
    return () => {
      if (!subscribers.delete(subscriber) || subscribers.size > 0) return;
      byTopic.delete(topic);
      subscriptions.ignore(topic);
    };
  }

  #open(): { subscriptions: Subscriptions; byTopic: Map<string, Set<Subscriber>> } {
    return (this.#state ??= { subscriptions: new Subscriptions(this.#room), byTopic: new Map() });
  }

  #deliver(topic: string, subscribers: Set<Subscriber>, bytes: Uint8Array | undefined): void {
    const { log } = this.#room;
    for (const subscriber of Array.from(subscribers)) {
      if (!subscribers.has(subscriber)) continue;
      const { listener, onMissed } = subscriber;
      // The bytes are copied, since a typed array in the value would be a view of them.
      if (bytes !== undefined) void guarded(log, listener, deserialize(Buffer.from(bytes)) as never, topic);
      else if (onMissed !== undefined) void guarded(log, onMissed, topic);
      else log("warn", `The room may have missed values of the topic ${JSON.stringify(topic)}`);
    }
  }
}
