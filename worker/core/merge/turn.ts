// A turn is what is known of one generation, in a form that merges the same in any order.
// These shapes are stored in objects, rows and exports: add to them, but never change or remove a field.
import type { Warning } from "../../../schema/api/exchange.ts";
import type { Attachment, StopStatus, ToolCall, Usage } from "../../../schema/event.ts";
import type { FileRuns } from "../../../schema/lines/runs.ts";
import type { ModelUsage } from "../../../schema/model-usage.ts";
import type { Origin, TranscriptUsage } from "../../../schema/transcript-turn.ts";
import { exchangeIdOf } from "../text/digest.ts";

/** One of the texts that make up a half. */
export type Text = {
  /** Of the whole text after masking, so that a repeat is known however the text was cut. */
  digest: string;
  /** Set where something was masked. Without it, the digest is one that release 0.2.0 took before masking. */
  is_digest_masked?: true;
  at: number;
  /** Its whole size. `text` is shorter when the half's limit cuts it. */
  bytes: number;
  redactions: number;
  usage: Usage | null;
  /** Imported without merging data, so it may be several texts, already joined and masked. */
  is_stand_in?: true;
  /** A response of which nothing says when it came. */
  is_untimed?: true;
  /** Set on a text that came from a transcript and not from a hook: its place among that half's texts. */
  transcript_place?: number;
  /** Set on a hook's text that stands for one of the transcript's: the place of that one. */
  covers_place?: number;
  /** `covers_place` was chosen by position and not by wording, so it can change if an earlier hook's text arrives. */
  is_by_place?: true;
  /** Stands for the text of a turn that has none. */
  is_placeholder?: true;
  /** How many characters, spacing aside, were cut from its start because they repeat earlier turns' answers. */
  repeated?: number;
  text: string;
};

export type Half = "prompts" | "responses";

/** A fact's rank by its source: the laptop's details, a fork's copy, an edit, a plain import. Hooks' rank 0 to 5, and so win. */
export const RANKS = { details: 6, copy: 7, edit: 8, imported: 9 } as const;

/** A single value that several events may state. The lowest rank wins, then the earliest. */
export type Fact<Value> = { rank: number; at: number; value: Value; redactions: number };

export type Facts = Record<"conversation_id" | "model" | "agent_version" | "user", Fact<string> | null> & {
  workspace_roots: Fact<string[]> | null;
};

/** The first three members say which detail it is. A tuple, since a turn can have thousands. */
type DetailOf<Kind, Value> = [kind: Kind, name: string, value: Value, order: number, redactions: number];

export type Detail =
  | DetailOf<"file", string>
  | DetailOf<"attachment", Attachment>
  | DetailOf<"extra", unknown>
  | DetailOf<"tool", ToolCall>;

export type Stop = { status: StopStatus | null; loop_count: number | null; usage: Usage | null };

/** The name of a detail that came from a transcript begins so. */
export const FROM_TRANSCRIPT = "transcript";

/** What a transcript says of the turn as a whole. */
export type Reading = {
  /** The turn's id in the transcript, by which a later back-fill finds it. */
  id: string;
  usage: TranscriptUsage | null;
  stop_status: StopStatus | null;
  /** Whether the transcript has exact times. */
  is_timed: boolean;
  /** The turn's `started_at` is one of these two. */
  started_at: number | null;
  hooks_started_at: number | null;
  /** Only if a stop hook sent the turn back to work. */
  iterations?: ReadIteration[];
  /** The version of the laptop's reader. Release 0.2.0 kept neither this nor the fields below. */
  version?: number;
  origin?: Origin;
  planned_in?: string;
  is_copied?: true;
  usage_by_model?: ModelUsage[];
  is_finished?: boolean;
  /** Its prompts, messages and tool calls together, which only grow while a turn runs. */
  steps?: number;
  /** By the laptop's own clock. */
  recorded?: { started_at: number | null; ended_at: number | null };
  /** The transcript has no time for it, so it starts when it was first read. */
  is_undated?: true;
  /** The turn was in the transcript by this time. */
  seen_at?: number;
  /** Of the lines that its edits added. */
  fingerprints?: FileRuns[];
  /** Set if the server paired it with the hooks' turn. It holds the transcript's own texts, so that this can be undone. */
  guess?: Partial<Record<Half | "commentary", Text[]>>;
};

/** The work up to one stop. `answer` is the digest of one of the turn's responses. */
export type ReadIteration = {
  ended_at: number | null;
  usage: TranscriptUsage | null;
  usage_by_model?: ModelUsage[];
  files: string[];
  answer: string | null;
};

/** Where the turn ran. Of several with one rank, the latest counts. */
export type CheckoutFact = Fact<Record<"root" | "project" | "repo" | "branch" | "head", string | null>>;

export type Turn = {
  agent: string;
  generation_id: string;
  /** The user of the first token that had one. */
  owner: string | null;
  /** Whom the header named, through a shared token. */
  header_user?: string | undefined;
  /** A hook ran during it, though its agent's hooks send no text. */
  hook_ran?: true | undefined;
  started_at: number | null;
  prompts: Text[];
  responses: Text[];
  stop: Stop | null;
  facts: Facts;
  details: Detail[];
  /** The sort key of the first detail that did not fit: see details.ts. */
  details_cutoff: string | null;
  warnings: Warning[];
  /** One text, of all that was said before and between the responses. */
  commentary?: Text[];
  /** Left out for a user's turn. */
  origin?: Exclude<Origin, "user">;
  /** For a plan: the conversation that made it. */
  planned_in?: string;
  checkout?: CheckoutFact;
  reading?: Reading;
  /** From a line without merging data, where no response can hold its tokens as they were given. */
  imported_usage?: ModelUsage[];
  /** Of the lines that its edits added, as hooks told of them. They count above the reading's. */
  fingerprints?: FileRuns[];
};

export function emptyTurn(agent: string, generation_id: string): Turn {
  return {
    agent,
    generation_id,
    owner: null,
    started_at: null,
    prompts: [],
    responses: [],
    stop: null,
    facts: { conversation_id: null, model: null, agent_version: null, user: null, workspace_roots: null },
    details: [],
    details_cutoff: null,
    warnings: [],
  };
}

export function idOfTurn({ agent, generation_id }: Turn): string {
  return exchangeIdOf(agent, generation_id);
}

export function hasText(turn: Turn): boolean {
  return turn.prompts.length > 0 || turn.responses.length > 0;
}

export function isFromHook(text: Text): boolean {
  return text.transcript_place === undefined && !text.is_placeholder;
}

export function hasHookText({ prompts, responses }: Turn): boolean {
  return prompts.some(isFromHook) || responses.some(isFromHook);
}

/** Only its author's laptop can have captured a turn live. Any other may have been read from a copied transcript. */
export function isCapturedLive(turn: Turn): boolean {
  return hasHookText(turn) || turn.hook_ran === true;
}

/** Whether it has both halves. An empty response does not count: it is a follow-up's that only repeated earlier answers. */
export function isPaired(turn: Turn): boolean {
  return turn.prompts.length > 0 && turn.responses.some(({ text }) => text !== "");
}

export function userOf(turn: Turn): string | null {
  return turn.owner ?? turn.facts.user?.value ?? null;
}
