/** How many turns in a row must repeat themselves for a loop to count as stalled. */
export const STALL_TURNS = 3;

/** A turn as the stall rule sees it. `shape` is `responseShape` of its response, or a digest of that. */
export type TurnProgress = { shape: string | null; hasEdits: boolean };

/** A response without its digits and spacing, so that "attempt 2" equals "attempt 3". */
export function responseShape(response: string): string {
  return response.replace(/[\s\d]+/g, "");
}

/** Whether the last three turns edited no file and gave the same response. */
export function isStalled(turns: readonly TurnProgress[]): boolean {
  const last = turns.slice(-STALL_TURNS);
  const repeats = ({ shape, hasEdits }: TurnProgress): boolean =>
    !hasEdits && shape !== null && shape === last[0]?.shape;
  return last.length === STALL_TURNS && last.every(repeats);
}
