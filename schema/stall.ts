// A turn repeats the one before it when it edits no file and says the same. Spacing, clock times and durations are set
// aside, and so is one counter that rises by one, as in "attempt 2" and "attempt 3". Any other number that changes is
// progress: "900 jobs remain" is not repeated by "600 jobs remain".

/** How many turns in a row must repeat themselves for a loop to count as stalled. */
export const STALL_TURNS = 3;

/** A turn as the stall rule sees it. `shape` is `responseShape` of its response. */
export type TurnProgress = { shape: string | null; hasEdits: boolean };

/** Later numbers count as words, so that a shape stays short. */
const MOST_NUMBERS = 50;

/** Not the line and column in `retry.ts:12:34`. */
const CLOCK_TIME =
  /(?<!\d|[a-z]:)(?:\d{4}-\d\d-\d\d[T ])?\d\d?:[0-5]\d(?::[0-5]\d(?:[.,]\d+)?)?(?!\d)(?: ?[ap]m\b|Z|[+-]\d\d:?\d\d)?/gi;
const DURATION =
  /(?<![\w.,])(?:\d{1,9}(?:[.,]\d{1,9})? ?(?:[nµum]?s|m|h|(?:milli)?sec(?:ond)?s?|min(?:ute)?s?|h(?:ou)?rs?)(?![a-zA-Z]) ?)+/g;
const NUMBER = /(\d+(?:[.,]\d+)*)( ?%)?(?:(?:st|nd|rd|th)\b)?/g;
const WHOLE_NUMBER = /^(?:\d{1,12}|\d{1,3}(?:,\d{3}){1,3})$/;

/** A digest of the response's words, and then each whole number that could be a counter, with spaces between. */
export function responseShape(response: string, digest: (text: string) => string): string {
  const numbers: string[] = [];
  const words = response
    .replace(CLOCK_TIME, "@")
    .replace(DURATION, "@")
    .replace(NUMBER, (whole, digits: string, percent?: string) => {
      if (percent || !WHOLE_NUMBER.test(digits) || numbers.length === MOST_NUMBERS) return whole;
      numbers.push(digits.replaceAll(",", ""));
      return "#";
    });
  return [`#${digest(words.replace(/\s+/g, ""))}`, ...numbers].join(" ");
}

/** For each turn, the length of the run of equal turns that ends with it: 1 when it does not repeat the one before. */
export function runLengths(turns: readonly TurnProgress[]): number[] {
  let [length, lastCounter]: [number, string | null] = [0, null];
  return turns.map((turn, index) => {
    const previous = turns[index - 1];
    const counter = previous && !previous.hasEdits && !turn.hasEdits ? counterBetween(previous, turn) : null;
    // A number that stood still and then rose is no counter.
    length = counter === null ? 1 : counter === lastCounter ? length + 1 : 2;
    lastCounter = counter;
    return length;
  });
}

/** Whether the last three turns edited no file and gave the same response. */
export function isStalled(turns: readonly TurnProgress[]): boolean {
  return runLengths(turns.slice(-STALL_TURNS)).at(-1) === STALL_TURNS;
}

/** The places of the one counter in which two responses differ: empty if they are equal, null if more has changed. */
export function counterBetween(earlier: TurnProgress, later: TurnProgress): string | null {
  if (earlier.shape === null || later.shape === null) return null;
  const [before, after] = [earlier.shape.split(" "), later.shape.split(" ")];
  const places = before.flatMap((part, place) => (part === after[place] ? [] : place));
  const counter = Number(before[places[0] ?? 0]);
  const isCounter = (place: number): boolean =>
    Number(before[place]) === counter && Number(after[place]) === counter + 1;
  return before.length === after.length && places.every(isCounter) ? places.join() : null;
}
