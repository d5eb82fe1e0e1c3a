import { ownVersion } from "../../server/recording/version.js";
import { formatSeconds } from "./format-seconds.js";
import type { Moment, Replay } from "./replay.js";

const MOST_NAMED_ASSETS = 3;

function describeMoment({ event, seconds, what }: Moment): string {
  return `event ${event}, at ${formatSeconds(seconds)} (${what})`;
}

/** What may have made the recorded scripts run differently. */
function causesOf({ recording, hasMaskedSecret }: Replay): string[] {
  const { header, missingAssets } = recording;
  const causes: string[] = [];
  if (header.madeBy !== ownVersion())
    causes.push(
      `It was recorded by tidewire ${header.madeBy}, and this is ${ownVersion()}. Replay it with that version.`,
    );
  if (header.timeZone !== Intl.DateTimeFormat().resolvedOptions().timeZone)
    causes.push(`The room's time zone was ${header.timeZone}, which only \`tidewire replay\` takes over.`);
  if (hasMaskedSecret) causes.push("The room had got a secret, which the recording has as asterisks.");
  if (missingAssets.length > 0) {
    const more = missingAssets.length > MOST_NAMED_ASSETS ? " and others" : "";
    causes.push(
      `The recording lacks ${missingAssets.slice(0, MOST_NAMED_ASSETS).join(", ")}${more}. If the room reads those, name the game's folder as it was then.`,
    );
  }
  return causes;
}

/** Says how a replay of the recorded scripts has ended. */
export function describeEnding(replay: Replay): string {
  const { ending, difference, events, seconds } = replay;
  if (difference !== undefined)
    return [
      `The run parts from the record at ${describeMoment(difference)}: ${difference.how}`,
      ...causesOf(replay),
    ].join("\n");
  if (ending?.kind === "guard")
    return `The run equals the record up to ${describeMoment(ending.at)}, where the guard stepped in: ${ending.report}`;
  const equals = `The run equals the record: ${events} events in ${formatSeconds(seconds)}`;
  if (ending?.kind === "stopped")
    return `${equals}. The recording was stopped there, since ${ending.reason}.`;
  return ending?.kind === "closed"
    ? `${equals}, until the room closed.`
    : `${equals}. The recording ends there: its process was killed, or is still writing it.`;
}

/** The same for edited scripts. */
export function describeEditedRun(replay: Replay): string {
  const { recording, difference, events, seconds, unanswered } = replay;
  const errors = replay.errors - unanswered;
  const recorded = recording.marks.filter(({ kind }) => kind === "error" || kind === "guard").length;
  const parting =
    difference === undefined
      ? "The edited scripts do the same as the recorded ones."
      : `The edited scripts first do something else at ${describeMoment(difference)}: ${difference.how}.`;
  const untried =
    unanswered === 0
      ? ""
      : "\nThe scripts also made calls that the recording cannot answer, so the code after those calls was not tried.";
  return `${parting}\n${events} events in ${formatSeconds(seconds)} gave ${errors} error${errors === 1 ? "" : "s"}, where the record has ${recorded}.${untried}`;
}
