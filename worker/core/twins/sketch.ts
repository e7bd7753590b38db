// Some agents give a turn one id in their hooks and another in their history. The two versions of such a turn are twins, and
// must end as one exchange, under the hooks' id. Each row keeps a `Twin`, so that they are found without reading texts.
import { tableOf } from "../../../schema/agents/index.ts";
import { type HistorySketch, HOOK_DELAY_MS, type Sketch, sketchAnswer, sketchPrompt } from "../../../schema/match.ts";
import { shortDigest } from "../../../schema/short-digest.ts";
import { MINUTE, parseIsoTime } from "../../../schema/time.ts";
import { filesEdited } from "../merge/exchange.ts";
import { isPlaceholder } from "../merge/placeholder.ts";
import { historyPartOf, hooksPartOf } from "../merge/reading.ts";
import { hasHookText, type Turn } from "../merge/turn.ts";
import { type Claim, claimOf } from "../owners.ts";

const SKETCHED_EDITS = 8;

/**
 * Which versions an exchange has: the `hooks`' alone, the `history`'s alone, or both. The laptop `named` such a pair, or the
 * server `guessed` it, and may take that back. `none` has no twin to look for.
 */
export type Pairing = "none" | "hooks" | "history" | "guessed" | "named";

/** A pair that the laptop has named is never compared again, and so needs no sketches. This is stored. */
export type Twin = {
  generationId: string;
  historyId: string | null;
  claim: Claim;
  /** The prompt's digest. With `hasHookText`, it shows that one person's transcript is a copy of another's turn. */
  prompt: string | null;
  hasHookText: boolean;
  pairing: Pairing;
  hooks: Sketch | null;
  history: HistorySketch | null;
};

/** The conversation in which to look for the turn's twin. Null if it can have none. */
export function twinConversationOf({ agent, facts, origin }: Turn): string | null {
  return tableOf(agent)?.transcriptMatch && origin !== "subagent" ? (facts.conversation_id?.value ?? null) : null;
}

export function pairingOf(turn: Turn): Pairing {
  const { reading, generation_id } = turn;
  if (twinConversationOf(turn) === null) return "none";
  if (!reading) return "hooks";
  if (reading.guess) return "guessed";
  return reading.id === generation_id && !hasHookText(turn) ? "history" : "named";
}

export function twinOf(turn: Turn): Twin {
  const pairing = pairingOf(turn);
  return {
    generationId: turn.generation_id,
    historyId: turn.reading?.id ?? null,
    claim: claimOf(turn),
    prompt: promptOf(turn),
    hasHookText: hasHookText(turn),
    pairing,
    hooks: pairing === "hooks" || pairing === "guessed" ? sketchHooks(hooksPartOf(turn)) : null,
    history: pairing === "history" || pairing === "guessed" ? sketchHistory(historyPartOf(turn)) : null,
  };
}

/**
 * Two sketches that the matcher could pair share a key, so a long conversation is narrowed down before it is matched.
 * Times are compared in steps as long as the matcher's tolerance, so one side also takes the steps beside its own.
 */
export function keysOf(sketch: Sketch | HistorySketch): string[] {
  const isHistory = "seenAt" in sketch;
  const steps = (time: number | null): number[] =>
    time === null ? [] : (isHistory ? [-1, 0, 1] : [0]).map((step) => Math.floor(time / HOOK_DELAY_MS.most) + step);
  if (sketch.endedAt !== null) return steps(sketch.endedAt).map(String);
  return [
    ...(sketch.prompt === null ? [] : [sketch.prompt]),
    ...(isHistory || sketch.prompt === null ? sketch.answer : []),
    ...sketch.answer.flatMap((ending) => steps(sketch.startedAt).map((step) => ending + step)),
    ...(sketch.edits ?? []),
  ];
}

function sketchHooks(turn: Turn): Sketch {
  const endedAt = hasTimeInId(turn) ? parseIsoTime(turn.generation_id.split("@").at(-1) ?? "") : null;
  return { id: turn.generation_id, startedAt: turn.started_at, endedAt, ...sketchTexts(turn, isPlaceholder(turn)) };
}

export function sketchHistory(turn: Turn): HistorySketch {
  const { reading, started_at } = turn;
  // A row of release 0.2.0 has no recorded times, nor the time at which it was read.
  const end = reading?.recorded?.ended_at ?? turn.responses.at(-1)?.at ?? started_at;
  const endedAt = hasTimeInId(turn) && reading?.is_timed ? end : null;
  const texts = sketchTexts(turn, true);
  return {
    id: turn.generation_id,
    startedAt: endedAt === null ? started_at : (reading?.recorded?.started_at ?? started_at),
    endedAt,
    ...texts,
    answer: reading?.is_finished === false && endedAt === null ? [] : texts.answer,
    isAborted: reading?.stop_status === "aborted",
    seenAt: reading?.seen_at ?? (end ?? 0) + 2 * MINUTE,
  };
}

function sketchTexts(turn: Turn, withEdits: boolean): Pick<Sketch, "prompt" | "answer" | "edits"> {
  const said = turn.responses.length > 0 ? [...(turn.commentary ?? []), ...turn.responses] : [];
  const edits = withEdits && !hasTimeInId(turn) ? filesEdited(turn).slice(0, SKETCHED_EDITS) : [];
  return {
    prompt: promptOf(turn),
    answer: sketchAnswer(said.map(({ text }) => text)),
    ...(edits.length > 0 && { edits: edits.map(shortDigest) }),
  };
}

function promptOf(turn: Turn): string | null {
  return turn.prompts[0] && !isPlaceholder(turn) ? sketchPrompt(turn.prompts[0].text) : null;
}

/** Only such an id tells when the hook ran by the laptop's own clock, which is the clock of its history. */
function hasTimeInId({ agent }: Turn): boolean {
  return tableOf(agent)?.generationParts !== undefined;
}
