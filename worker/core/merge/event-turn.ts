import type { DecodeWarning } from "../../../schema/decode.ts";
import type { TurnEvent, Usage } from "../../../schema/event.ts";
import { digest } from "../text/digest.ts";
import { type Detail, emptyTurn, type Fact, RANKS, type Text, type Turn } from "./turn.ts";

/** What the request adds to its payload. */
export type Envelope = { at: number; tokenUser: string | null; headerUser: string | null; warnings: DecodeWarning[] };

/** Whose word counts most for a fact. A user named by the header ranks below any that a payload names. */
const RANK = { response: 0, prompt: 1, stop: 2, header: 3 } as const;

/** What one event says of its turn, before redaction and the limits. */
export function turnOfEvent(event: TurnEvent, { at, tokenUser, headerUser, warnings }: Envelope): Turn {
  const turn = { ...emptyTurn(event.agent, event.generationId), ...senderOf({ tokenUser, headerUser }) };
  const isHalf = event.prompt !== null || event.response !== null;
  const isActivity = !isHalf && !event.stop;
  if (isActivity && event.editedFile === null)
    return { ...turn, header_user: undefined, details: activityOf(event, at) };

  const rank = isActivity ? RANKS.edit : event.response !== null ? RANK.response : isHalf ? RANK.prompt : RANK.stop;
  const fact = <Value>(value: Value | null, itsRank: number = rank): Fact<Value> | null =>
    value === null ? null : { rank: itsRank, at, value, redactions: 0 };
  const user = fact(event.userEmail) ?? fact(headerUser, isActivity ? rank : RANK.header + rank);
  const workspace_roots = event.workspaceRoots.length > 0 ? fact(event.workspaceRoots) : null;
  // Edits may be all that is ever told of a turn, so they say whose it is, and where.
  if (isActivity) {
    const facts = { ...turn.facts, conversation_id: fact(event.conversationId), user, workspace_roots };
    return { ...turn, facts, details: activityOf(event, at) };
  }
  return {
    ...turn,
    started_at: isHalf ? at : null,
    prompts: textsOf(event.prompt, at, null),
    responses: textsOf(event.response, at, event.usage),
    stop: event.stop && { status: event.stop.status, loop_count: event.stop.loopCount, usage: event.usage },
    facts: {
      conversation_id: isHalf ? fact(event.conversationId) : null,
      model: isHalf ? fact(event.model) : null,
      agent_version: fact(event.agentVersion),
      user,
      workspace_roots,
    },
    details: [
      ...event.attachments.map((attachment, index): Detail => ["attachment", "", attachment, index, 0]),
      ...Object.entries(event.extra).map(([name, value]): Detail => ["extra", name, value, rank, 0]),
    ],
    warnings: isHalf ? warnings : [],
  };
}

export function senderOf({
  tokenUser,
  headerUser,
}: Pick<Envelope, "tokenUser" | "headerUser">): Pick<Turn, "owner" | "header_user"> {
  return { owner: tokenUser, ...(tokenUser === null && headerUser !== null && { header_user: headerUser }) };
}

export function isNamedByAgent({ facts }: Turn): boolean {
  return facts.user !== null && facts.user.rank < RANK.header;
}

/** `bytes` is left to `sanitizeTurn`, since masking changes it. */
export function textsOf(text: string | null, at: number, usage: Usage | null): Text[] {
  return text === null ? [] : [{ digest: digest(text), at, bytes: 0, redactions: 0, usage, text }];
}

function activityOf({ editedFile, tool }: TurnEvent, at: number): Detail[] {
  if (!tool) return editedFile === null ? [] : [["file", "", editedFile, 0, 0]];
  const { identity, ...call } = tool;
  // `sanitizeTurn` turns the name into a digest, once its secrets are masked.
  return [["tool", identity, call, at, 0]];
}
