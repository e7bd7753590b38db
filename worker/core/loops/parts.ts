// What a loop needs of a stored turn or note: each answer's start and shape, and none of the other texts.
import { tableOf } from "../../../schema/agents/index.ts";
import type { Decision, Delegation, Interruption, IterationNote, Note } from "../../../schema/api/conversation.ts";
import type { Cost } from "../../../schema/cost.ts";
import type { StopStatus } from "../../../schema/event.ts";
import { LIMITS } from "../../../schema/limits.ts";
import { headBytes, headCharacters } from "../../../schema/measure.ts";
import { responseShape } from "../../../schema/stall.ts";
import { chargeOf } from "../costs/charges.ts";
import type { Prices } from "../costs/prices.ts";
import { toExchange } from "../merge/exchange.ts";
import { isFromHook, type Turn } from "../merge/turn.ts";
import { divide } from "../merge/usage.ts";
import { digest } from "../text/digest.ts";
import { hasSameAnswer, isFollowUp } from "./repeats.ts";

export type Answer = { start: string; isWhole: boolean; shape: string };

export type Spent = Cost & { input_tokens: number; output_tokens: number };

export type LoopTurn = {
  id: string;
  files: string[];
  /** Where the turn has several stops, the first that a hook told of. */
  answer: Answer | null;
  answeredAt: number | null;
  /**
   * For agents whose follow-up is a turn of its own: whether this is one. `unless_typed` means the same prompt and answer as the
   * turn before, which is a follow-up only if a loop rule had asked for one.
   */
  follows: "yes" | "no" | "unless_typed";
  /** By the transcript, where the turn has several stops. */
  iterations: (Spent & { ended_at: number | null; files: string[]; answer: Answer | null })[];
  lastStatus: StopStatus | null;
};

export type FollowUpStop = Pick<IterationNote, "type" | "exchange_id" | "user" | "at"> & { answer: Answer | null };
export type Delegated = Pick<Delegation, "type" | "user" | "at" | "modified_files">;
export type LoopNote = Decision | Interruption | FollowUpStop | Delegated;

export function loopNoteOf(note: Note, characters: number): LoopNote {
  if (note.type === "delegation")
    return { type: note.type, user: note.user, at: note.at, modified_files: note.modified_files };
  if (note.type !== "iteration") return note;
  const { type, exchange_id, user, at, response } = note;
  return { type, exchange_id, user, at, answer: answerOf(response, characters) };
}

export function loopTurnOf(turn: Turn, previous: Turn | undefined, characters: number, prices: Prices): LoopTurn {
  const { id, response, files_edited, model } = toExchange(turn);
  const style = tableOf(turn.agent)?.followUps;
  const first = turn.responses.find(isFromHook);
  const repeats = style === "repeated_prompt";
  const answers = new Map(
    turn.responses.map((text) => [text.digest, answerOf(style === "same_turn" ? text.text : null, characters)]),
  );
  const own = style === "same_turn" ? first?.text : response;
  return {
    id,
    files: files_edited,
    answer: answerOf(own ?? null, characters),
    answeredAt: first?.at ?? null,
    follows:
      repeats && isFollowUp(turn)
        ? "yes"
        : repeats && previous && hasSameAnswer(turn, previous)
          ? "unless_typed"
          : "no",
    iterations: (turn.reading?.iterations ?? []).map(({ ended_at, usage, usage_by_model, files, answer }) => ({
      ...{ ended_at, files, answer: answers.get(answer ?? "") ?? null },
      input_tokens: usage?.input_tokens ?? 0,
      output_tokens: usage?.output_tokens ?? 0,
      ...prices.costOf(usage ? divide(usage, usage_by_model, model).map(chargeOf) : [], turn.started_at ?? 0),
    })),
    lastStatus: turn.reading?.stop_status ?? null,
  };
}

/** A note keeps only so much of an answer, and equal answers must have one shape wherever they were kept. */
function answerOf(whole: string | null, characters: number): Answer | null {
  const text = whole && headBytes(whole, LIMITS.noteFieldBytes).trim();
  if (!text) return null;
  const start = headCharacters(text, characters);
  return { start, isWhole: start.length === text.length, shape: responseShape(text, digest) };
}
