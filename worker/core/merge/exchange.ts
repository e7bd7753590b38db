import type { Exchange, Warning } from "../../../schema/api/exchange.ts";
import { projectOf } from "../../../schema/workspace.ts";
import { isoTime } from "../text/time.ts";
import { isTruncated, joinTexts } from "./half.ts";
import { type Detail, idOfTurn, isPaired, type Turn, userOf } from "./turn.ts";

/** What people see of a turn that has text. */
export function toExchange(turn: Turn): Exchange {
  const { facts, prompts, responses, stop } = turn;
  const promptedAt = prompts[0]?.at;
  const respondedAt = responses.at(-1)?.at;
  const duration = (respondedAt ?? Number.NaN) - (promptedAt ?? Number.NaN);
  const roots = facts.workspace_roots?.value ?? [];
  const attachments = detailsOf(turn, "attachment").map(([, , attachment]) => attachment);
  // Reversed, so that of two values for one name the first in order is the one that stays.
  const extra = new Map(
    detailsOf(turn, "extra")
      .toReversed()
      .map(([, name, value]) => [name, value]),
  );
  return {
    id: idOfTurn(turn),
    status: isPaired(turn) ? "complete" : prompts.length > 0 ? "prompt_only" : "response_only",
    agent: turn.agent,
    agent_version: facts.agent_version?.value ?? null,
    user: userOf(turn),
    generation_id: turn.generation_id,
    conversation_id: facts.conversation_id?.value ?? null,
    model: facts.model?.value ?? null,
    workspace_roots: roots,
    project: projectOf(roots),
    prompt: joinTexts(prompts),
    response: joinTexts(responses),
    started_at: isoTime(turn.started_at ?? 0),
    prompted_at: promptedAt === undefined ? null : isoTime(promptedAt),
    responded_at: respondedAt === undefined ? null : isoTime(respondedAt),
    duration_ms: duration >= 0 && !responses.at(-1)?.is_untimed ? duration : null,
    stop_status: stop?.status ?? null,
    loop_count: stop?.loop_count ?? null,
    // A stop can carry the previous turn's counters, so alone it is not believed.
    usage: responses.length === 0 ? null : (responses.findLast(({ usage }) => usage)?.usage ?? stop?.usage ?? null),
    attachments,
    files_edited: filesEdited(turn),
    tools: detailsOf(turn, "tool").map(([, , tool]) => tool),
    warnings: warningsOf(turn),
    redactions: countRedactions(turn),
    extra: Object.fromEntries([...extra].reverse()),
  };
}

export function filesEdited(turn: Pick<Turn, "details">): string[] {
  return detailsOf(turn, "file")
    .map(([, , path]) => path)
    .sort();
}

function detailsOf<Kind extends Detail[0]>(turn: Pick<Turn, "details">, kind: Kind): Extract<Detail, { 0: Kind }>[] {
  const details = turn.details.filter((detail): detail is Extract<Detail, { 0: Kind }> => detail[0] === kind);
  return details.sort((a, b) => a[3] - b[3]);
}

function warningsOf(turn: Turn): Warning[] {
  const warnings = new Set(turn.warnings);
  if (isTruncated(turn.prompts)) warnings.add("prompt_truncated");
  if (isTruncated(turn.responses)) warnings.add("response_truncated");
  if (turn.details_cutoff !== null) warnings.add("metadata_truncated");
  return [...warnings].sort();
}

function countRedactions({ prompts, responses, facts, details }: Turn): number {
  const counts = [...prompts, ...responses, ...Object.values(facts)].map((item) => item?.redactions ?? 0);
  return [...counts, ...details.map((detail) => detail[4])].reduce((sum, count) => sum + count, 0);
}
