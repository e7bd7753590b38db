/** How long a `Retry-After` of seconds or a date asks to wait: negative for a past date, NaN if absent or unreadable. */
export function askedDelayMs(header: string | null | undefined, now: number): number {
  const value = header ?? "";
  return /^\d+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - now;
}
