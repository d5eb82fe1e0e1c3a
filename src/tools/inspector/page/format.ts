const CLOCK = new Intl.DateTimeFormat("en-GB", {
  hour: "2-digit",
  minute: "2-digit",
  second: "2-digit",
  fractionalSecondDigits: 3,
});

const CALENDAR = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "medium" });

export function timeOfDay(time: number): string {
  return CLOCK.format(time);
}

export function duration(ms: number): string {
  if (ms >= 1000) return `${(ms / 1000).toFixed(2)} s`;
  if (ms < 0.1) return `${Math.round(ms * 1000)} µs`;
  return `${ms.toFixed(ms < 1 ? 2 : ms < 10 ? 1 : 0)} ms`;
}

export function size(bytes: number): string {
  if (bytes < 10_000) return String(Math.round(bytes));
  return bytes < 1e6 ? `${Math.round(bytes / 1000)} k` : `${(bytes / 1e6).toFixed(1)} M`;
}

export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${whole(count)} ${Math.round(count) === 1 ? noun : plural}`;
}

export function whole(count: number): string {
  return Math.round(count).toLocaleString("en");
}

/** A long time, in its largest unit. */
export function span(ms: number): string {
  const seconds = Math.max(Math.floor(ms / 1000), 0);
  if (seconds < 60) return `${seconds} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min`;
  return seconds < 172_800 ? `${Math.floor(seconds / 3600)} h` : `${Math.floor(seconds / 86_400)} days`;
}

export function ago(time: number): string {
  return `${span(Date.now() - time)} ago`;
}

/** In the reader's time zone. */
export function dateAndTime(time: number): string {
  return CALENDAR.format(time);
}
