// Exchanges are ordered by their start, and at equal times by their arrival.
//
// Within a volume that order is the row number, `seq`: the start in milliseconds times 1,024, plus a tie-breaker. So the
// table and its search index are both in order of time. A later volume took its turns later, so across volumes the order
// is the millisecond, then the volume, then the tie-breaker.

/** Row numbers for each millisecond. More exchanges than that spill into the next. */
export const SEQS_PER_MS = 1024;
/** How far spilling can have moved a row: a million exchanges that start at once. */
const SPILL_MS = 1000;

export type Order = "asc" | "desc";

/** An exchange's place in the whole store. */
export type Position = [seq: number, volume: number];

/** Both ends are included. */
export type TimeRange = { since?: number | undefined; until?: number | undefined };
export type SeqRange = { from: number; to: number };

export function timeOf(cursor: Position): number {
  return Math.floor(cursor[0] / SEQS_PER_MS);
}

/** Just before all that started at this time. */
export function positionAt(time: number): Position {
  return [time * SEQS_PER_MS, 0];
}

export function comparePositions(a: Position, b: Position): number {
  return timeOf(a) - timeOf(b) || a[1] - b[1] || a[0] - b[0];
}

/** The row numbers at which exchanges of these times lie. */
export function seqRange({ since = 0, until = Number.POSITIVE_INFINITY }: TimeRange, spillMs = SPILL_MS): SeqRange {
  return { from: since * SEQS_PER_MS, to: Math.min((until + spillMs + 1) * SEQS_PER_MS - 1, Number.MAX_SAFE_INTEGER) };
}

/** The volumes whose span overlaps these times. */
export function volumesWithin<Volume extends { first_at: number; last_at: number }>(
  volumes: readonly Volume[],
  { since = 0, until = Number.POSITIVE_INFINITY }: TimeRange,
): Volume[] {
  return volumes.filter(({ first_at, last_at }) => last_at >= since && first_at <= until);
}

/** The part of a range that, in one volume, comes after the cursor. */
export function rangeAfter(range: SeqRange, cursor: Position | undefined, order: Order, volume: number): SeqRange {
  if (cursor === undefined) return range;
  const seq = seqIn(volume, cursor);
  return order === "asc"
    ? { ...range, from: Math.max(range.from, Math.floor(seq) + 1) }
    : { ...range, to: Math.min(range.to, Math.ceil(seq) - 1) };
}

/** Where a cursor falls among a volume's row numbers. One from another volume falls between two milliseconds. */
export function seqIn(volume: number, cursor: Position): number {
  if (cursor[1] === volume) return cursor[0];
  return (timeOf(cursor) + Number(volume < cursor[1])) * SEQS_PER_MS - 0.5;
}

export type Walk = { range: SeqRange; order: Order; limit: number };
