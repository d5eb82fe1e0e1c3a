// C's `struct tm` and `strftime` in the C locale, for `os.date` and `os.time`.

const DAY_MS = 86_400_000;
const DAYS = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
const MONTHS = "January February March April May June July August September October November December".split(
  " ",
);

const COMPOSITES: Record<string, string> = {
  c: "%a %b %e %H:%M:%S %Y",
  D: "%m/%d/%y",
  F: "%Y-%m-%d",
  h: "%b",
  r: "%I:%M:%S %p",
  R: "%H:%M",
  T: "%H:%M:%S",
  x: "%m/%d/%y",
  X: "%H:%M:%S",
};

function dayOfYear(date: Date): number {
  const newYear = new Date(date);
  newYear.setUTCMonth(0, 1);
  return Math.round((date.getTime() - newYear.getTime()) / DAY_MS);
}

function standardOffset(year: number): number {
  return Math.min(-new Date(year, 0).getTimezoneOffset(), -new Date(year, 6).getTimezoneOffset());
}

export function writeBrokenTime(time: Int32Array, seconds: number, zone: "utc" | "local"): void {
  const moment = new Date(seconds * 1000);
  const offset = zone === "utc" ? 0 : -moment.getTimezoneOffset();
  const isSummer = zone === "local" && offset > standardOffset(moment.getFullYear());
  const wall = new Date(moment.getTime() + offset * 60_000);
  time.set([
    wall.getUTCSeconds(),
    wall.getUTCMinutes(),
    wall.getUTCHours(),
    wall.getUTCDate(),
    wall.getUTCMonth(),
  ]);
  time.set(
    [wall.getUTCFullYear() - 1900, wall.getUTCDay(), dayOfYear(wall), Number(isSummer), offset * 60],
    5,
  );
}

/** The Unix time of a local `struct tm`, whose fields may be out of range. */
export function readBrokenTime([second, minute, hour, day, month, years, , , summer]: Int32Array): number {
  const moment = new Date(2000, 0);
  moment.setFullYear(years + 1900, month, day);
  moment.setHours(hour, minute, second);
  const offset = -moment.getTimezoneOffset();
  const standard = standardOffset(moment.getFullYear());
  // `isdst` says which offset the fields are meant in, whichever is in force on that day.
  const meant = summer < 0 || summer > 0 === offset > standard ? offset : standard + (summer > 0 ? 60 : 0);
  return moment.getTime() / 1000 + (offset - meant) * 60;
}

export function strftime(format: string, time: Int32Array): string {
  const [second, minute, hour, day, month, years, weekday, yearDay, , offset] = time;
  const year = years + 1900;
  const pad = (value: number, width = 2, filler = "0"): string => String(value).padStart(width, filler);
  const sinceMonday = (weekday + 6) % 7;
  // An ISO week belongs to the year of its Thursday.
  const thursday = new Date(0);
  thursday.setUTCFullYear(year, month, day - sinceMonday + 3);
  const minutesEast = Math.abs(offset) / 60;
  const zone = `${offset < 0 ? "-" : "+"}${pad(Math.floor(minutesEast / 60))}${pad(minutesEast % 60)}`;
  const fields: Record<string, string | number> = {
    a: DAYS[weekday].slice(0, 3),
    A: DAYS[weekday],
    b: MONTHS[month].slice(0, 3),
    B: MONTHS[month],
    C: pad(Math.floor(year / 100)),
    d: pad(day),
    e: pad(day, 2, " "),
    g: pad(thursday.getUTCFullYear() % 100),
    G: thursday.getUTCFullYear(),
    H: pad(hour),
    I: pad(hour % 12 || 12),
    j: pad(yearDay + 1, 3),
    m: pad(month + 1),
    M: pad(minute),
    n: "\n",
    p: hour < 12 ? "AM" : "PM",
    S: pad(second),
    t: "\t",
    u: sinceMonday + 1,
    U: pad(Math.floor((yearDay + 7 - weekday) / 7)),
    V: pad(Math.floor(dayOfYear(thursday) / 7) + 1),
    w: weekday,
    W: pad(Math.floor((yearDay + 7 - sinceMonday) / 7)),
    y: pad(year % 100),
    Y: year,
    z: zone,
    Z: offset === 0 ? "UTC" : zone,
    "%": "%",
  };
  return format.replace(/%[EO]?(.)/g, (_, letter: string) =>
    letter in COMPOSITES ? strftime(COMPOSITES[letter], time) : String(fields[letter]),
  );
}
