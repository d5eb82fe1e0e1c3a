import { Anchor } from "../../../core/replica/baseline.js";
import type { Pose } from "../../../core/replica/format.js";

/**
 * An anchor that never changes once it is made. All views whose clients have the same anchor for a body share one of these,
 * and with it the work of predicting and encoding.
 */
export class SharedAnchor extends Anchor {
  /** `EntryWriter` keeps this tick's entry here: the tick's number, the flags, and where the encoded differences are. */
  encodedIn = -1;
  flags = 0;
  offset = 0;
  size = 0;

  constructor(
    /** The time of the anchor from which this one has its speed, or -1. */
    readonly earlierTime: number,
    /** An anchor of the same body and time, for views that have added the body since, or whose keyframes were late. */
    readonly sibling: SharedAnchor | undefined,
  ) {
    super();
  }
}

/**
 * The body's anchor for a keyframe at this time, or without `earlier` for an Add or a Jump. A body has one pose at each time, so
 * views that have had it in the same two keyframes get the same anchor.
 */
export function anchorOf(
  body: { pose: Pose; anchor: SharedAnchor | undefined },
  time: number,
  earlier?: Anchor,
): SharedAnchor {
  const earlierTime = earlier === undefined ? -1 : earlier.time;
  const newest = body.anchor?.time === time ? body.anchor : undefined;
  for (let made = newest; made !== undefined; made = made.sibling)
    if (made.earlierTime === earlierTime) return made;
  const anchor = new SharedAnchor(earlierTime, newest);
  if (earlier === undefined) anchor.place(time, body.pose);
  else anchor.follow(earlier, time, body.pose);
  return (body.anchor = anchor);
}
