// Some agents give a turn one id in their hooks and another in their transcript. A back-fill must then find the exchange
// that hooks made of a turn, or it would double it. Each stored exchange is given to at most one turn, the surest first.
import type { AgentTable } from "../../../schema/agents/table.ts";
import { MINUTE, parseIsoTime, SECOND } from "../../../schema/time.ts";
import { delegationsSubject, FOREVER, turnSubjects } from "../erasures.ts";
import { toExchange } from "../merge/exchange.ts";
import { joinTexts } from "../merge/half.ts";
import { spanOf } from "../merge/span.ts";
import { hasHookText, holds } from "../merge/transcript.ts";
import type { Turn } from "../merge/turn.ts";

/** A hook's own time is some milliseconds after its turn's last record. */
const BEFORE_END_MS = SECOND;
const AFTER_END_MS = 10 * SECOND;
/** Within this, a time that is only known to the minute agrees with a hook's. */
const SAME_MINUTE_MS = 2 * MINUTE;
/** A prompt this long is not typed twice in a conversation by chance, as "go on" is. */
const DISTINCT_PROMPT_CHARACTERS = 60;

/** `endedAt` is by the laptop's own clock, as the time in a hook's id is. */
export type ReadTurn = { turn: Turn; endedAt: number | null };

/** How far apart a stored exchange and a turn are, or null if they cannot be the same. */
type Distance = (read: ReadTurn, stored: Turn) => number | null;

const RULES: Record<NonNullable<AgentTable["transcriptMatch"]>, Distance[]> = {
  time: [byTimeInId],
  text: [
    (read, stored) =>
      samePrompt(read.turn, stored) && sameResponse(read.turn, stored) ? startsApart(read.turn, stored) : null,
    (read, stored) =>
      samePrompt(read.turn, stored) && isLikelySame(read.turn, stored) ? startsApart(read.turn, stored) : null,
    // A follow-up or a queued message has no prompt in hooks.
    (read, stored) =>
      stored.prompts.length === 0 && sameResponse(read.turn, stored) ? startsApart(read.turn, stored) : null,
  ],
};

/** The id under which each of one conversation's turns is stored, or is to be. Both lists are in order. */
export function matchTurns(read: readonly ReadTurn[], stored: readonly Turn[], by: keyof typeof RULES): string[] {
  const idsByTranscript = new Map(
    stored.flatMap((turn) => (turn.reading ? [[turn.reading.id, turn.generation_id] as const] : [])),
  );
  // A turn that has another id than its transcript's was matched on the laptop.
  const ids = read.map(
    ({ turn: { generation_id, reading } }) =>
      idsByTranscript.get(reading?.id ?? generation_id) ??
      (reading && reading.id !== generation_id ? generation_id : undefined),
  );
  const free = new Set(
    stored.filter((turn) => !turn.reading && hasHookText(turn) && !ids.includes(turn.generation_id)),
  );
  for (const distanceOf of RULES[by]) {
    const pairs = read.flatMap((one, index) =>
      ids[index]
        ? []
        : [...free].flatMap((turn) => {
            const distance = distanceOf(one, turn);
            return distance === null ? [] : { index, turn, distance };
          }),
    );
    for (const { index, turn } of pairs.sort((a, b) => a.distance - b.distance)) {
      if (!ids[index] && free.delete(turn)) ids[index] = turn.generation_id;
    }
  }
  return read.map(({ turn }, index) => ids[index] ?? turn.generation_id);
}

function byTimeInId({ turn, endedAt }: ReadTurn, stored: Turn): number | null {
  const hookAt = parseIsoTime(stored.generation_id.split("@").at(-1) ?? "");
  if (hookAt === null || endedAt === null || turn.reading?.stop_status === "aborted") return null;
  const late = hookAt - endedAt;
  return late >= 0 && late <= AFTER_END_MS ? late : late < 0 && late >= -BEFORE_END_MS ? AFTER_END_MS - late : null;
}

/** All that are not within the same minute are equally far, so that among those the nth repeat meets the nth. */
function startsApart(a: Turn, b: Turn): number {
  return Number(Math.abs((a.started_at ?? 0) - (b.started_at ?? 0)) > SAME_MINUTE_MS);
}

function isLikelySame(read: Turn, stored: Turn): boolean {
  const isOneUnanswered = read.responses.length === 0 || stored.responses.length === 0;
  return (
    isOneUnanswered ||
    startsApart(read, stored) === 0 ||
    (joinTexts(read.prompts) ?? "").length >= DISTINCT_PROMPT_CHARACTERS
  );
}

function samePrompt(read: Turn, stored: Turn): boolean {
  return read.prompts[0] !== undefined && read.prompts[0].text.trim() === stored.prompts[0]?.text.trim();
}

/** A hook's response can be the last message alone, or all that was said. */
function sameResponse(read: Turn, stored: Turn): boolean {
  const [last, response] = [read.responses.at(-1)?.text, joinTexts(stored.responses)];
  if (last === undefined || response === null || !holds(response, last)) return false;
  return holds([joinTexts(read.commentary ?? []), joinTexts(read.responses)].join(""), response);
}

/**
 * An exchange that hooks made may have been erased under their id, which a turn without a match would get around. Erasing
 * it also recorded its stretch of the conversation. This gives the subjects, and the time, that show such a turn erased.
 * Without exact times, any erasure of its user or in its conversation may be its own.
 */
export function erasureCheckOf(turn: Turn): { subjects: string[]; startedAt: number } {
  const conversationId = turn.facts.conversation_id?.value ?? "";
  if (!turn.reading?.is_timed)
    return { subjects: [...turnSubjects(turn), delegationsSubject(conversationId, FOREVER)], startedAt: 0 };
  const { started_at, ended_at } = spanOf(toExchange(turn));
  return { subjects: [delegationsSubject(conversationId, ended_at + 2 * SECOND)], startedAt: started_at };
}
