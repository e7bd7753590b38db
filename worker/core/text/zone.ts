// Time in an IANA zone. A "wall" time is what the zone's clocks show, written as milliseconds as if that were UTC.
import { DAY, isoTime } from "../../../schema/time.ts";

export const UTC = "UTC";

export type Period = { key: string; start: number; end: number };

const formats = new Map<string, Intl.DateTimeFormat>();

/** The zone's proper name, or null if there is no such zone. */
export function zoneNamed(name: string): string | null {
  try {
    return new Intl.DateTimeFormat("en", { timeZone: name }).resolvedOptions().timeZone;
  } catch {
    return null;
  }
}

/** The first moment at which the zone's clocks show this time, or have skipped it. */
export function fromWall(wall: number, zone: string): number {
  const [before, after] = [wall - offsetAt(wall - DAY, zone), wall - offsetAt(wall + DAY, zone)];
  if (before === after) return before;
  const exact = [before, after].filter((time) => time + offsetAt(time, zone) === wall);
  return exact.length > 0 ? Math.min(...exact) : before;
}

/** The day or month that holds a moment. `end` is the next one's start. */
export function periodAt(time: number, unit: "day" | "month", zone: string): Period {
  const wall = new Date(time + offsetAt(time, zone));
  const [year, month, day] = [wall.getUTCFullYear(), wall.getUTCMonth(), wall.getUTCDate()];
  const [first, next] =
    unit === "day"
      ? [Date.UTC(year, month, day), Date.UTC(year, month, day + 1)]
      : [Date.UTC(year, month), Date.UTC(year, month + 1)];
  return {
    key: isoTime(first).slice(0, unit === "day" ? 10 : 7),
    start: fromWall(first, zone),
    end: fromWall(next, zone),
  };
}

function offsetAt(time: number, zone: string): number {
  if (zone === UTC) return 0;
  const format = formats.get(zone) ?? new Intl.DateTimeFormat("en", { timeZone: zone, timeZoneName: "longOffset" });
  formats.set(zone, format);
  const [, sign, hours = 0, minutes = 0, seconds = 0] =
    /GMT([-+−])(\d\d):(\d\d)(?::(\d\d))?/.exec(format.format(time)) ?? [];
  return (sign === "+" ? 1000 : -1000) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds));
}
