// Every exchange has a text. A turn that spent tokens or edited files without any gets a placeholder as its prompt, so that
// totals and searches by file count it. The placeholder goes as soon as a real text arrives.
import { digest } from "../text/digest.ts";
import { hasText, RANKS, type Turn } from "./turn.ts";

const OWN_WORK = "(The agent's own work, such as a compaction.)";
const NO_TEXT = "(No text was captured for this turn.)";

export function isPlaceholder(turn: Turn): boolean {
  return turn.prompts[0]?.is_placeholder === true;
}

export function isPlaceholderText(text: string | null): boolean {
  return text === OWN_WORK || text === NO_TEXT;
}

export function hasEdits(turn: Turn): boolean {
  return turn.details.some(([kind]) => kind === "file");
}

/** Leaves a turn with text as it is. Without a reading it starts at its first edit, or failing that at `otherwise`. */
export function withPlaceholder(turn: Turn, otherwise: number): Turn {
  if (hasText(turn)) return turn;
  const editedAt = Object.values(turn.facts).find((fact) => fact?.rank === RANKS.edit)?.at;
  const at = turn.reading?.started_at ?? editedAt ?? otherwise;
  const text = turn.origin ? OWN_WORK : NO_TEXT;
  return {
    ...turn,
    started_at: at,
    prompts: [{ digest: digest(text), at, bytes: text.length, redactions: 0, usage: null, is_placeholder: true, text }],
  };
}
