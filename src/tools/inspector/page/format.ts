const CLOCK = new Intl.DateTimeFormat("en-GB", {
  hour: "2-digit",
  minute: "2-digit",
  second: "2-digit",
  fractionalSecondDigits: 3,
});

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

export function counted(count: number, noun: string): string {
  return `${Math.round(count).toLocaleString("en")} ${noun}${Math.round(count) === 1 ? "" : "s"}`;
}
