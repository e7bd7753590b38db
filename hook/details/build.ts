// Turns what a transcript and git know of a turn into the details that are sent, live or in a back-fill.
import { headItems, jsonBytes } from "../../schema/measure.ts";
import type { TranscriptMessage, TranscriptTurn } from "../../schema/transcript-turn.ts";
import { type Checkout, TURN_DETAILS_EVENT, type TurnDetails } from "../../schema/turn-details.ts";
import { normalizePath } from "../../schema/workspace.ts";
import { followLinks } from "../system/disk/files.ts";
import { withParents } from "../system/disk/parents.ts";
import type { Repository } from "../system/git/repository.ts";

export { type TurnExclusion, turnExclusionFor } from "./excluded.ts";

export type DetailsContext = {
  /** Of the folder that `workingRoot` gives. */
  repository: Repository | null;
  /** The config's `tools`. */
  tools: boolean;
  /** What the turn's hooks said. Without them, the transcript's folder and id count. */
  roots?: readonly string[];
  generationId?: string;
  userEmail?: string | null;
};

// Sizes as JSON. Three kinds of text and four lists come to 7 MiB, which leaves room in a body of 8 MiB. Each is more
// than the server keeps, so it is the server that cuts a long text, after redacting it, and says so.
const TEXT_BYTES = 2 * 1024 * 1024;
const LIST_BYTES = 256 * 1024;
const NAME_CHARACTERS = 4096;

export function buildDetails(turn: TranscriptTurn, context: DetailsContext): TurnDetails {
  const transcript = fitTurn(context.tools ? turn : { ...turn, tool_calls: [] });
  const roots = context.roots ?? (transcript.cwd === null ? [] : [transcript.cwd]);
  return {
    hook_event_name: TURN_DETAILS_EVENT,
    agent: turn.agent,
    generation_id: context.generationId ?? transcript.generation_id,
    conversation_id: transcript.conversation_id,
    user_email: context.userEmail ?? null,
    workspace_roots: leading(roots, LIST_BYTES / 2),
    transcript,
    checkout: checkoutOf(context.repository, workingRoot(roots, turn.files_edited)),
    problem: null,
  };
}

/** Of several roots, the one that holds most of the edited files, or else the first. */
export function workingRoot(roots: readonly string[], filesEdited: readonly string[]): string | null {
  const nearest = filesEdited.map((file) => withParents(file).find((folder) => roots.includes(folder)));
  const edits = (root: string): number => nearest.filter((folder) => folder === root).length;
  return roots.toSorted((a, b) => edits(b) - edits(a))[0] ?? null;
}

/** Git follows links, and an agent does not. So the top of the checkout is looked for among the folder's own parents. */
export function checkoutOf(repository: Repository | null, folder: string | null): Checkout | null {
  if (!repository) return null;
  const parents = folder === null ? [] : withParents(folder);
  const root = parents.find((parent) => normalizePath(followLinks(parent)) === repository.root);
  return { ...repository, root: root ?? repository.root };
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

/** The turn's own list names the edited files too, so those go first. */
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
