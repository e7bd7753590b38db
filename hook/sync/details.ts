// Turns what a transcript and git know of a turn into the details that are sent, live or in a back-fill.
import type { AgentName } from "../../schema/agents/index.ts";
import { headItems, jsonBytes } from "../../schema/measure.ts";
import { isoTime } from "../../schema/time.ts";
import type { TranscriptMessage, TranscriptTurn } from "../../schema/transcript-turn.ts";
import { type Checkout, type Fingerprints, TURN_DETAILS_EVENT, type TurnDetails } from "../../schema/turn-details.ts";
import type { HistoryTurn } from "../agents/history.ts";
import type { Turn } from "./link.ts";
import type { Conversation, Log } from "./log.ts";

export type DetailsContext = {
  conversation: Conversation;
  log: Log;
  /** The config's `tools`. */
  tools: boolean;
  fingerprints?: Fingerprints | null;
};

// Sizes as JSON. Prompts, responses, commentary and the lists come to about 7 MiB, within the server's 8 MiB for a
// body. Each is more than the server keeps, so it is the server that cuts a long text, after redacting it, and says so.
const TEXT_BYTES = 2 * 1024 * 1024;
const LIST_BYTES = 256 * 1024;
const NAME_CHARACTERS = 4096;

type KnownTurn = Pick<Turn, "read"> & { logged: Pick<Turn["logged"], "id" | "hooks" | "placedAt"> };

export function buildDetails(turn: KnownTurn, checkout: Checkout | null, context: DetailsContext): TurnDetails {
  const { logged, read } = turn;
  const tool_calls = context.tools && read ? read.turn.tool_calls : [];
  const transcript =
    read &&
    transcriptOf({ ...read.turn, tool_calls, started_at: isoTime(logged.placedAt ?? read.time.at) }, read.version);
  return {
    hook_event_name: TURN_DETAILS_EVENT,
    agent: context.conversation.agent as AgentName,
    generation_id: logged.id.slice(0, NAME_CHARACTERS),
    conversation_id: transcript && !logged.hooks ? transcript.conversation_id : context.conversation.id,
    user_email: context.log.userEmail,
    workspace_roots: leading(rootsOfTurn(turn, context.log), LIST_BYTES / 2),
    transcript,
    checkout,
    ...(context.fingerprints && { fingerprints: context.fingerprints }),
    problem: null,
  };
}

/** The turn's workspace: from its own hooks, else from its history, else from the conversation's latest hook. */
export function rootsOfTurn({ logged, read }: KnownTurn, log: Log): string[] {
  if (logged.hooks?.roots.length) return logged.hooks.roots;
  return read?.turn.cwd ? [read.turn.cwd] : log.roots;
}

/** Leaves out what only the laptop needs, and cuts the rest to fit in a request. */
export function transcriptOf(turn: HistoryTurn, readerVersion: number): TranscriptTurn {
  const { cursor, folders, contentKeys, endsInMessage, written, ...rest } = turn;
  return fitTurn({ ...rest, reader_version: readerVersion });
}

function fitTurn(turn: TranscriptTurn): TranscriptTurn {
  const cut = (name: string | null): string | null => name?.slice(0, NAME_CHARACTERS) ?? null;
  const iterations = fitIterations(turn.iterations);
  const messages = fitMessages(turn.messages);
  return {
    ...turn,
    agent_version: cut(turn.agent_version),
    generation_id: turn.generation_id.slice(0, NAME_CHARACTERS),
    conversation_id: turn.conversation_id.slice(0, NAME_CHARACTERS),
    model: cut(turn.model),
    cwd: cut(turn.cwd),
    branch: cut(turn.branch),
    repo: cut(turn.repo),
    prompts: fitPrompts(turn.prompts),
    messages,
    messages_dropped: turn.messages_dropped || messages.length < turn.messages.length,
    iterations,
    usage_by_model: leading(turn.usage_by_model, LIST_BYTES / 4),
    attachments: leading(turn.attachments, LIST_BYTES),
    files_edited: leading(turn.files_edited, LIST_BYTES),
    tool_calls: leading(turn.tool_calls, LIST_BYTES),
  };
}

function fitPrompts(prompts: readonly string[]): string[] {
  const whole = leading(prompts, TEXT_BYTES);
  const next = prompts[whole.length];
  const part = next === undefined ? "" : cutText(next, TEXT_BYTES - jsonBytes(whole));
  return part === "" ? whole : [...whole, part];
}

/** Keeps the latest responses and the latest commentary, so that neither crowds the other out. */
function fitMessages(messages: readonly TranscriptMessage[]): TranscriptMessage[] {
  const room = { response: TEXT_BYTES, commentary: TEXT_BYTES };
  const kept: TranscriptMessage[] = [];
  for (const message of messages.toReversed()) {
    const kind = message.ends_stop ? "response" : "commentary";
    if (room[kind] <= 0) continue;
    const bytes = jsonBytes(message) + 1;
    const text = bytes <= room[kind] ? message.text : cutText(message.text, room[kind]);
    if (text !== "") kept.push({ ...message, text });
    room[kind] -= bytes;
  }
  return kept.reverse();
}

/** Each iteration's list of files is shortened first, since the turn's own list names those files too. */
function fitIterations(iterations: TranscriptTurn["iterations"]): TranscriptTurn["iterations"] {
  if (jsonBytes(iterations) <= LIST_BYTES) return iterations;
  const share = LIST_BYTES / 2 / iterations.length;
  const shortened = iterations.map((one) => ({ ...one, files_edited: leading(one.files_edited, share) }));
  return leading(shortened, LIST_BYTES);
}

/** As many of the first items as fit. */
function leading<Item>(items: readonly Item[], bytes: number): Item[] {
  return headItems(items, bytes, (item) => jsonBytes(item) + 1);
}

function cutText(text: string, bytes: number): string {
  let kept = text.slice(0, Math.max(0, bytes));
  while (kept !== "" && jsonBytes(kept) > bytes) kept = kept.slice(0, Math.floor(kept.length * 0.9));
  return kept.replace(/[\uD800-\uDBFF]$/, "");
}
