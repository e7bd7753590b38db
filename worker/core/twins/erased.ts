import { SECOND } from "../../../schema/time.ts";
import { delegationsSubject, FOREVER, turnSubjects } from "../erasures.ts";
import { toExchange } from "../merge/exchange.ts";
import { spanOf } from "../merge/span.ts";
import type { Turn } from "../merge/turn.ts";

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
