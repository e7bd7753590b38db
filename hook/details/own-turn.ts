// Finds the turn whose end a hook told of. While a transcript lags, its last turn is another, and may well have the
// same prompt or the same answer. So without a shared id, a turn is taken only if no other hook's turn has claimed it.

import { tableOf } from "../../schema/agents/index.ts";
import { MINUTE } from "../../schema/time.ts";
import type { TranscriptTurn } from "../../schema/transcript-turn.ts";
import { readTurn, readTurnsSince, type Transcript, type TranscriptReport } from "../transcripts/index.ts";
import type { Conversation, KnownTurn } from "./conversation.ts";
import { type Ending, endingOf, type HookEvent, promptDigest } from "./hook-event.ts";

export type Wanted = { event: HookEvent; known: KnownTurn; conversation: Conversation; isLastTry: boolean };

/** `isWhole` says that the file has caught up with the hook. */
export type OwnTurn = { turn: TranscriptTurn | null; isWhole: boolean; report: TranscriptReport };

/** How long before its hook a turn's last record may be. */
const HOOK_DELAY_MS = 2000;

const FINDERS = { id: findById, time: findByTime, text: findByText };

export function findOwnTurn(file: Transcript, wanted: Wanted): OwnTurn {
  const { turn, isWhole, report } = FINDERS[tableOf(wanted.event.agent)?.transcriptMatch ?? "id"](file, wanted);
  return { turn: turn && asOfStop(turn, answerOf(wanted)), isWhole, report };
}

/** The hook comes before the record that closes a turn. Until then, only the hook's answer is known to be one. */
export function asOfStop(turn: TranscriptTurn, answer: Ending | null): TranscriptTurn {
  const last = turn.messages.at(-1);
  if (turn.finished || !last) return turn;
  if (answer && endsWith(turn.messages, answer)) return { ...turn, finished: true, stop_status: "completed" };
  return { ...turn, messages: turn.messages.with(-1, { ...last, ends_stop: false }) };
}

function findById(file: Transcript, { event, known }: Wanted): OwnTurn {
  const { turn, ...report } = readTurn(file, { generationId: known.id, at: event.at });
  return { turn, isWhole: turn !== null && (event.answer ? hasAnswer(turn, event.answer) : turn.finished), report };
}

function findByTime(file: Transcript, wanted: Wanted): OwnTurn {
  const { event, known, conversation } = wanted;
  const { turn, ...report } = readTurn(file, { at: event.namedAt });
  if (!turn || isClaimed(turn, wanted)) return { turn: null, isWhole: false, report };
  const isRecent = event.namedAt - Date.parse(turn.ended_at ?? "") < HOOK_DELAY_MS;
  const isAsked = hasPrompt(turn, known);
  const isAnswered = event.answer ? hasAnswer(turn, event.answer) : isAsked;
  // A follow-up's hook repeats the first prompt and every answer since. Once it has called a tool, it has no other mark.
  const isRepeat = isAsked && conversation.turns.some((other) => other !== known && hasPrompt(turn, other));
  const isWholeFollowUp = (event.isFollowUp || isRepeat) && isRecent && turn.finished;
  const isWhole = isWholeFollowUp || (!event.isFollowUp && isAnswered && (isRecent || isAsked));
  return { turn: isWhole || (wanted.isLastTry && isRecent && isAsked) ? turn : null, isWhole, report };
}

function findByText(file: Transcript, wanted: Wanted): OwnTurn {
  const { event, known, conversation } = wanted;
  const [prompt, answer] = [known.hooks?.prompt ?? null, answerOf(wanted)];
  const later = conversation.turns.slice(conversation.turns.indexOf(known) + 1);
  const claimedLater = later.map(({ transcriptId }) => transcriptId);
  let fitting: TranscriptTurn[] = [];
  let likely: TranscriptTurn | null = null;
  let followsClaimed = false;
  const turns = readTurnsSince(file, known.from - MINUTE);
  let step = turns.next();
  for (; !step.done; step = turns.next()) {
    const turn = step.value;
    const start = Date.parse(turn.started_at ?? "");
    if (start > event.at || claimedLater.includes(turn.generation_id)) continue;
    if (prompt === null && later.some((other) => hasPrompt(turn, other))) continue;
    if (isClaimed(turn, wanted)) {
      [fitting, likely, followsClaimed] = [[], null, true];
      continue;
    }
    const isAsked = hasPrompt(turn, known);
    const isAnswered = answer !== null && hasAnswer(turn, answer);
    if (answer ? isAnswered && (isAsked || prompt === null) : isAsked && event.isCutShort) fitting.push(turn);
    else if (turn.finished && Math.abs(known.from - start) <= MINUTE && (isAsked || isAnswered)) likely = turn;
    // A follow-up has no prompt's hook, and comes straight after the turn before it.
    fitting = prompt === null && followsClaimed ? fitting.slice(0, 1) : fitting.slice(-later.length - 1);
  }
  // After an outage of the sender, later turns that read the same are in the file too.
  const repeats = later.filter(
    ({ hooks, transcriptId }) => !transcriptId && hooks?.prompt === prompt && hooks.answer?.digest === answer?.digest,
  );
  const turn = fitting.at(prompt === null && followsClaimed ? 0 : -1 - repeats.length) ?? null;
  return { turn: turn ?? (wanted.isLastTry ? likely : null), isWhole: turn !== null, report: step.value };
}

function answerOf({ event, known }: Wanted): Ending | null {
  return event.roles.includes("response") ? event.answer : (known.hooks?.answer ?? null);
}

function isClaimed(turn: TranscriptTurn, { known, conversation }: Wanted): boolean {
  return conversation.turns.some(
    (other) => other !== known && other.hooks && other.transcriptId === turn.generation_id,
  );
}

function hasPrompt({ prompts }: TranscriptTurn, { hooks }: KnownTurn): boolean {
  return promptDigest(prompts[0] ?? "") === hooks?.prompt;
}

/** At any of its stops, since a follow-up may have been written by now. */
function hasAnswer({ messages }: TranscriptTurn, answer: Ending): boolean {
  const isStop = (index: number): boolean => index === messages.length - 1 || messages[index]?.ends_stop === true;
  return messages.some((_, index) => isStop(index) && endsWith(messages.slice(0, index + 1), answer));
}

function endsWith(messages: TranscriptTurn["messages"], answer: Ending): boolean {
  let text = "";
  for (const message of messages.toReversed()) {
    text = message.text.replace(/\s+/g, "") + text;
    if (text.length >= answer.length) break;
  }
  return endingOf(text, answer.length).digest === answer.digest;
}
