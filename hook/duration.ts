const UNIT_MINUTES: Record<string, number> = { m: 1, h: 60, d: 24 * 60, w: 7 * 24 * 60 };

/** The milliseconds in "90m", "24h", "30d" or "8w". Null for any other text. */
export function parseDuration(text: string): number | null {
  const [, amount, unit = ""] = /^(\d{1,6})([mhdw])$/.exec(text) ?? [];
  return amount ? Number(amount) * (UNIT_MINUTES[unit] ?? 0) * 60_000 : null;
}
