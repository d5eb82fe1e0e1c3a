import type { Point } from "../navigation/types.js";
import type { Body } from "./body.js";

/** A point that a view is centred on. If it is a body, the view follows it. */
export type Centre = Point & Partial<Pick<Body, "isGone" | "announcedAt">>;

/** What a game can choose for a player in place of the player's own bodies. */
export type Focus = Centre | "All" | "None";

/** A body leaves a view this many times further out than it enters, so that one on the edge does not flicker. */
const HYSTERESIS = 1.1;
const NO_CENTRES: readonly Centre[] = [];

/** A player's area of interest: the rules for what it may see. `View` keeps track of what the player has been sent. */
export class Interest {
  /** This and the next three fields are as the last `update` left them. */
  centres = NO_CENTRES;
  /** Whether distance does not count. */
  isUnlimited = false;
  /** Whether there is nothing to centre the view on, though the game has not asked for that. */
  lacksView = false;
  /** The time of the last tick in which the view went somewhere else at once. */
  jumpedAt = 0;
  private focus: readonly Centre[] | "All" | undefined;
  private isFocusNew = false;
  /** The owned bodies that were removed last, all in one tick. */
  private lastOwned: Centre[] = [];
  private hasLostInThisTick = false;
  private readonly squaredRange: number;
  private readonly squaredOuterRange: number;

  constructor(
    readonly uid: number,
    range: number,
  ) {
    this.squaredRange = range ** 2;
    this.squaredOuterRange = (range * HYSTERESIS) ** 2;
  }

  setFocus(focus: Focus | undefined): void {
    if (typeof this.focus === "object" && this.focus[0] === focus && focus !== undefined) return;
    this.focus = focus === "None" ? NO_CENTRES : typeof focus === "object" ? [focus] : focus;
    this.isFocusNew = true;
  }

  /** One of the player's bodies has been removed. */
  lose({ x, y, z }: Point): void {
    if (!this.hasLostInThisTick) this.lastOwned = [];
    this.hasLostInThisTick = true;
    this.lastOwned.push({ x, y, z });
  }

  /** Call this in every tick. `hasOwners` is whether any body of the room has ever had an owner. */
  update(time: number, owned: readonly Body[], hasOwners: boolean): void {
    const hasOwnView = owned.length > 0 || this.hasLostInThisTick;
    if (hasOwnView && typeof this.focus === "object" && this.focus[0]?.isGone === true)
      this.setFocus(undefined);
    const { focus } = this;
    const own = owned.length > 0 ? owned : this.lastOwned;
    const hasNoCentre = focus === undefined && own.length === 0;
    this.centres = focus === "All" ? NO_CENTRES : (focus ?? own);
    this.isUnlimited = focus === "All" || (hasNoCentre && !hasOwners);
    this.lacksView = hasNoCentre && hasOwners;
    if (this.isFocusNew) this.jumpedAt = time;
    for (const centre of this.centres) if (centre.announcedAt === time) this.jumpedAt = time;
    this.isFocusNew = this.hasLostInThisTick = false;
  }

  /** Whether a body that is not in view may come into it. */
  admits(body: Body): boolean {
    if (body.isGone) return false;
    if (body.owner === this.uid) return true;
    if (!this.isInAudienceOf(body)) return false;
    return this.isUnlimited || this.centreWithin(body, this.squaredRange) >= 0;
  }

  /**
   * Whether a body that is in view may stay. `entry.centre` remembers the centre that was near enough, which spares a player
   * with an army a search through all of it.
   */
  keeps(body: Body, entry: { centre: number }): boolean {
    if (body.isGone) return false;
    if (body.owner === this.uid) return true;
    if (!this.isInAudienceOf(body)) return false;
    if (this.isUnlimited) return true;
    const { centres, squaredOuterRange } = this;
    if (entry.centre < centres.length && body.squaredDistanceTo(centres[entry.centre]) <= squaredOuterRange)
      return true;
    const found = this.centreWithin(body, squaredOuterRange);
    if (found >= 0) entry.centre = found;
    return found >= 0;
  }

  isInAudienceOf({ audience }: Body): boolean {
    return audience === undefined || audience.has(this.uid);
  }

  /** The index of a centre that is this near to the body, or -1. */
  private centreWithin(body: Body, squaredRange: number): number {
    const { centres } = this;
    for (let index = 0; index < centres.length; index++)
      if (body.squaredDistanceTo(centres[index]) <= squaredRange) return index;
    return -1;
  }
}
