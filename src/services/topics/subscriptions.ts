import { InputError } from "../../core/js/input-error.js";
import type { Subject } from "../../server/cluster/bus.js";
import type { RoomContext } from "../../server/room/context.js";

/** What has happened to topics in one process, for its metrics. */
export class TopicCounts {
  published = 0;
  /** One for each value and each room that has got it. */
  delivered = 0;
  /** How often a room has been told that it has missed values. */
  missed = 0;
  subscriptions = 0;
}

/** Gets a value's bytes, or nothing if values may have been missed. */
export type TopicListener = (bytes: Uint8Array | undefined) => void;

interface Subscription {
  listener: TopicListener | undefined;
  /** A notice of missed values is in the room's inbox, with no value of this topic after it. */
  isNoticeWaiting: boolean;
  readonly unsubscribe: () => void;
}

const MOST_VALUE_BYTES = 64 * 1024;

function channelOf(topic: string): Subject<Uint8Array> {
  return `topic:${topic}`;
}

/** One room's topics as bytes, which is the same for Lua and TypeScript. A topic has one listener here. */
export class Subscriptions {
  private readonly byTopic = new Map<string, Subscription>();
  private readonly counts: TopicCounts;

  constructor(private readonly room: RoomContext) {
    this.counts = room.server.shared(TopicCounts);
    room.hooks.onClosed.push(() => {
      for (const topic of this.byTopic.keys()) this.remove(topic);
    });
  }

  publish(topic: string, bytes: Uint8Array): boolean {
    if (bytes.length > MOST_VALUE_BYTES)
      throw new InputError(`a published value takes at most ${MOST_VALUE_BYTES} bytes, not ${bytes.length}`);
    this.counts.published++;
    return this.room.server.bus.publish(channelOf(topic), bytes);
  }

  listen(topic: string, listener: TopicListener): void {
    // A TypeScript room's promises can run on after its end.
    if (this.room.state === "closed") return;
    (this.byTopic.get(topic) ?? this.add(topic)).listener = listener;
  }

  /** A reload stops a subscription and starts it again, and must lose no value between the two. */
  ignore(topic: string): void {
    const subscription = this.byTopic.get(topic);
    if (subscription === undefined) return;
    subscription.listener = undefined;
    this.room.server.scheduler.soon(() => {
      if (this.byTopic.get(topic)?.listener === undefined) this.remove(topic);
    });
  }

  private add(topic: string): Subscription {
    const { counts } = this;
    const { inbox, server } = this.room;
    const notify = (): void => {
      subscription.isNoticeWaiting = false;
      counts.missed++;
      subscription.listener?.(undefined);
    };
    const onMissed = (): void => {
      if (!subscription.isNoticeWaiting) inbox.post(notify);
      subscription.isNoticeWaiting = true;
    };
    const onMessage = (bytes: Uint8Array): void => {
      if (!inbox.hasSpace()) return onMissed();
      subscription.isNoticeWaiting = false;
      inbox.post(() => (counts.delivered++, subscription.listener?.(bytes)), bytes.length);
    };
    const unsubscribe = server.bus.subscribe(channelOf(topic), { onMessage, onMissed });
    const subscription: Subscription = { listener: undefined, isNoticeWaiting: false, unsubscribe };
    this.byTopic.set(topic, subscription);
    counts.subscriptions++;
    return subscription;
  }

  private remove(topic: string): void {
    this.byTopic.get(topic)?.unsubscribe();
    if (this.byTopic.delete(topic)) this.counts.subscriptions--;
  }
}
