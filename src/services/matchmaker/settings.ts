// The `matchmaker` part of a kind of room in tidewire.json.

import { z } from "zod";

/** A room whose process dies keeps this many players' seats. */
const MOST_PLAYERS = 256;

const count = z.int().min(1).max(MOST_PLAYERS);
const seconds = z.number().min(0).max(2_000_000);

export const matchmakerSettings = z
  .strictObject({
    teams: count.default(2).describe("Teams in a match."),
    teamSize: count.default(1).describe("Players in a team."),
    ratingRange: z
      .number()
      .min(0)
      .optional()
      .describe("How far from its own rating a new ticket accepts others; by default any distance."),
    rangePerSecond: z
      .number()
      .min(0)
      .default(10)
      .describe("How much that range grows with each second of waiting."),
    mostRange: z.number().min(0).optional().describe("Where that range stops growing."),
    shortHandedAfter: seconds
      .optional()
      .describe(
        "Seconds of waiting after which a ticket's match may start with empty seats; by default never.",
      ),
    leastPlayers: count.default(1).describe("Players in a short-handed match."),
    leastTeams: count
      .optional()
      .describe("Teams with a player in a short-handed match; by default 2, if there are 2."),
    refill: z
      .boolean()
      .default(false)
      .describe("Whether waiting tickets get a match's empty seats until it is locked."),
    timeout: seconds.positive().default(300).describe("Seconds after which a ticket ends without a match."),
  })
  .superRefine(({ teams, teamSize, ratingRange, mostRange, leastPlayers, leastTeams = 1 }, context) => {
    const problems = [
      teams * teamSize > MOST_PLAYERS && `a match has at most ${MOST_PLAYERS} players`,
      leastPlayers > teams * teamSize && '"leastPlayers" is more than a match has',
      leastTeams > teams && '"leastTeams" is more than "teams"',
      mostRange !== undefined &&
        mostRange < (ratingRange ?? Infinity) &&
        '"mostRange" needs a "ratingRange" that is no larger',
    ];
    for (const message of problems) if (message !== false) context.addIssue({ code: "custom", message });
  });

export type Rules = z.output<typeof matchmakerSettings>;

export function seatsOf({ teams, teamSize }: Rules): number {
  return teams * teamSize;
}
