// Gemini CLI tells of a follow-up as a turn of its own, which repeats the prompt and every answer so far: "One.", then
// "One.\nTwo.", then "One.\nTwo.\nThree.". Here each is cut down to its own answer. The text records how much it has lost, so
// two turns can still be laid over each other once either has been cut, and may arrive in any order.
import { withoutSpacing } from "../../../schema/match.ts";
import { utf8Bytes } from "../../../schema/measure.ts";
import { hasHookText, isFromHook, type Turn } from "../merge/turn.ts";

/** How many turns on each side of one are looked at. Those between a follow-up and its prompt had no hook. */
export const REPEAT_NEIGHBOURS = 4;

/** Takes consecutive turns of one person's conversation. A turn that repeats nothing is returned as it is. */
export function withoutRepeats(turns: readonly Turn[]): Turn[] {
  const cut: Turn[] = [];
  for (const turn of turns) {
    const prompt = promptDigestOf(turn);
    const start = cut.findLastIndex((earlier) => promptDigestOf(earlier) === prompt || hasHookText(earlier));
    const [first] = cut.slice(start);
    const isSamePrompt = start >= 0 && first && promptDigestOf(first) === prompt;
    cut.push(isSamePrompt ? cut.slice(start).reduce(withoutAnswerOf, turn) : turn);
  }
  return cut;
}

export function promptDigestOf({ prompts }: Turn): string | null {
  return prompts[0]?.digest ?? null;
}

/** Whether a stop hook sent the agent back to work: it says so, or the turn began by repeating an earlier answer. */
export function isFollowUp(turn: Turn): boolean {
  return (
    turn.responses.some(({ repeated }) => repeated) ||
    turn.details.some(([kind, name, value]) => kind === "extra" && name === "stop_hook_active" && value === true)
  );
}

/** Whether the hook gave the very answer that it gave for the turn before. The person may just have asked again. */
export function hasSameAnswer(turn: Turn, previous: Turn): boolean {
  const [own, earlier] = [turn, previous].map(({ responses }) => responses.find(isFromHook)?.digest);
  return own === earlier;
}

/** Lengths and offsets here leave out all spacing, which a transcript does not keep as a hook does. */
function withoutAnswerOf(turn: Turn, earlier: Turn): Turn {
  const answer = turn.responses.find(isFromHook);
  if (!answer) return turn;
  const start = answer.repeated ?? 0;
  const told = earlier.responses.find(isFromHook);
  const said = withoutSpacing(
    (told ? [told] : [...(earlier.commentary ?? []), ...earlier.responses]).map(({ text }) => text).join(""),
  );
  const saidFrom = told ? (told.repeated ?? 0) : start;
  const length = saidFrom + said.length - start;
  if (length <= 0 || said === "") return turn;
  const end = offsetAfter(answer.text, length);
  const rest = answer.text.slice(end);
  const overlaps =
    withoutSpacing(answer.text.slice(0, end)).slice(Math.max(0, saidFrom - start)) === said.slice(-length);
  // A transcript's turn that has all that is left is this turn itself, not yet joined with it.
  const mayBeEmpty = told !== undefined && isFollowUp(turn);
  if (!overlaps || !(rest.trim() === "" ? mayBeEmpty : /^[^\S\n]*\n/.test(rest))) return turn;
  const text = rest.replace(/^\s*\n/, "").replace(/^\s+$/, "");
  const { covers_place, is_by_place, ...uncut } = answer;
  const bytes = answer.bytes - utf8Bytes(answer.text) + utf8Bytes(text);
  const own = { ...uncut, bytes, repeated: start + length, text, covers_place, is_by_place };
  return { ...turn, responses: turn.responses.map((one) => (one === answer ? own : one)) };
}

function offsetAfter(text: string, length: number): number {
  let left = length;
  for (const { 0: word, index } of text.matchAll(/\S+/g)) {
    if (word.length >= left) return index + left;
    left -= word.length;
  }
  return text.length;
}
