// Turns `Signal`s into `LoopEvent`s: see hook/agents/loop-adapter.ts. Most agents keep a turn's id through its
// follow-ups and do not count them, so two stops can be equal to the byte. This numbers each conversation's turns and
// counts its follow-ups. Such an agent never repeats an event later, so every stop counts.
import { shortDigest } from "../../schema/short-digest.ts";
import type { Answer, LoopEvent, Place, Signal, Transcript } from "../agents/loop-adapter.ts";

/** How much of the end of an answer is remembered, as a digest, to find it again in the next. */
const TAIL_CHARACTERS = 200;

/** Where one conversation stands. It holds no text. */
export type Thread = {
  id: string;
  /** Names the turn under way. */
  serial: number;
  has_edits: boolean;
  /** The latest prompt or answer, and when it was taken. */
  latest?: { digest: string; at: number };
  start: { at: number; prompt: string; transcript: Transcript | null } | null;
  last_stop: { turn_id: string; loop_count: number; prompt: string | null; length: number; tail: string } | null;
};

export function isSignal(input: LoopEvent | Signal): input is Signal {
  return !("generation" in input);
}

/**
 * A hook that is registered twice, by a user and by an administrator, runs twice at once. No later stop can come before
 * the hook for this one has answered, so an equal one whose hook was already running is a copy.
 */
export function isDuplicateCall(thread: Thread | undefined, signal: Signal, hookStartedAt: number): boolean {
  if (!thread?.latest || thread.latest.digest !== digestOf(signal)) return false;
  return thread.latest.at > hookStartedAt || (signal.kind === "prompt" && signal.turnId !== signal.conversation);
}

function digestOf(signal: Signal): string | null {
  if (signal.kind !== "prompt" && signal.kind !== "answer") return null;
  return shortDigest([signal.kind, signal.turnId, signal.text.length, signal.text.slice(-TAIL_CHARACTERS)].join());
}

/** A turn that began before `taskAfter` has a prompt without text, so that it becomes no rule's task. */
export function toEvents(
  known: Thread | undefined,
  signal: Signal,
  now: number,
  taskAfter: number,
): { thread: Thread; events: LoopEvent[] } {
  // The serial starts from the time, so that a conversation that was forgotten and comes back gets no number twice.
  const before = known ?? { id: signal.conversation, serial: now, has_edits: false, start: null, last_stop: null };
  const identity = digestOf(signal);
  const thread: Thread = identity ? { ...before, latest: { digest: identity, at: now } } : before;
  const place = { agent: signal.agent, conversation: signal.conversation, generation: `#${thread.serial}` };
  switch (signal.kind) {
    case "prompt": {
      const serial = thread.serial + 1;
      return { thread: { ...thread, serial, last_stop: null }, events: [{ ...signal, generation: `#${serial}` }] };
    }
    case "start": {
      const start = { at: now, prompt: shortDigest(signal.text), transcript: signal.transcript };
      const check: LoopEvent = { ...place, kind: "check", isSessionOver: false };
      return { thread: { ...thread, start, has_edits: false }, events: [check] };
    }
    case "answer":
      return takeAnswer(thread, signal, { ...place, turnId: signal.turnId }, taskAfter);
    default:
      return {
        thread: { ...thread, has_edits: thread.has_edits || signal.kind === "edit" },
        events: [{ ...signal, ...place }],
      };
  }
}

function takeAnswer(
  thread: Thread,
  answer: Answer,
  place: Place & { generation: string; turnId: string },
  taskAfter: number,
): { thread: Thread; events: LoopEvent[] } {
  const { start, last_stop: last } = thread;
  const { text, status, transcript, prompt, tokens } = answer;
  const promptDigest = prompt ? shortDigest(prompt.text) : null;
  // How much of the text only repeats the answer of the last stop. Null if it does not begin with that.
  const repeatedLength =
    last && promptDigest !== null && promptDigest === last.prompt && tailOf(text, last.length) === last.tail
      ? last.length
      : null;
  // Gemini CLI repeats the prompt and all answers so far, so a follow-up shows as the last answer with a new line
  // added. If nothing was added, the person may have typed the same prompt again: it is a follow-up only if the turn
  // started with another text.
  const hasGrown =
    repeatedLength !== null &&
    (repeatedLength > 0 && repeatedLength < text.length
      ? text[repeatedLength] === "\n"
      : start !== null && start.prompt !== promptDigest);
  const isFollowUp = answer.isFollowUp || (prompt ? hasGrown : last?.turn_id === answer.turnId);
  const loopCount = isFollowUp ? (last?.loop_count ?? 0) + 1 : 0;

  const events: LoopEvent[] = [];
  if (prompt && !isFollowUp) {
    const task = start && start.at >= taskAfter ? prompt.text : "";
    const begun = { at: start?.at, transcript: start?.transcript ?? null, hasEdits: thread.has_edits };
    events.push({ ...place, kind: "prompt", ...prompt, text: task, ...begun });
  }
  if (status === "completed")
    events.push({ ...place, kind: "response", text: text.slice(isFollowUp ? (repeatedLength ?? 0) : 0) });
  events.push({ ...place, kind: "stop", status, loopCount, transcript, tokens });
  const ending = { length: text.length, tail: tailOf(text, text.length) };
  const last_stop = { turn_id: answer.turnId, loop_count: loopCount, prompt: promptDigest, ...ending };
  return { thread: { ...thread, serial: thread.serial + 1, has_edits: false, start: null, last_stop }, events };
}

function tailOf(text: string, end: number): string {
  return shortDigest(text.slice(Math.max(0, end - TAIL_CHARACTERS), end));
}
