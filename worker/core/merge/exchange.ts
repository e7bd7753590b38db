import { tableOf } from "../../../schema/agents/index.ts";
import type { Exchange, Warning } from "../../../schema/api/exchange.ts";
import { UNKNOWN_COST } from "../../../schema/cost.ts";
import { isoTime } from "../../../schema/time.ts";
import { projectOf } from "../../../schema/workspace.ts";
import { checkoutRootsOf } from "../lines/fingerprints.ts";
import { isTruncated, joinTexts } from "./half.ts";
import { isPlaceholder } from "./placeholder.ts";
import { hasOwnPromptTime } from "./reading.ts";
import { type Detail, FROM_TRANSCRIPT, idOfTurn, isFromHook, isPaired, type Turn, userOf } from "./turn.ts";
import { usageOf } from "./usage.ts";

/** What people see of a turn that has text, but for its cost, which `Prices` adds. */
export function toExchange(turn: Turn): Exchange {
  const { facts, prompts, responses, stop, reading } = turn;
  const checkout = turn.checkout?.value;
  const prompt = joinTexts(prompts);
  const files_edited = filesEdited(turn);
  const promptedAt = promptTimeOf(turn);
  const respondedAt = responses.at(-1)?.at;
  const duration = (respondedAt ?? Number.NaN) - (promptedAt ?? Number.NaN);
  const roots = facts.workspace_roots?.value ?? [];
  const attachments = fromOneSource(detailsOf(turn, "attachment")).map(([, , attachment]) => attachment);
  const { usage, parts } = usageOf(turn);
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
    checkout_roots: checkoutRootsOf(turn, files_edited),
    project: checkout?.project ?? projectOf(roots, files_edited),
    repo: checkout?.repo ?? null,
    branch: checkout?.branch ?? null,
    head: checkout?.head ?? null,
    origin: originOf(turn),
    planned_in: turn.planned_in ?? null,
    prompt,
    commentary: joinTexts(turn.commentary ?? []),
    response: joinTexts(responses),
    started_at: isoTime(turn.started_at ?? 0),
    prompted_at: promptedAt === undefined ? null : isoTime(promptedAt),
    responded_at: respondedAt === undefined ? null : isoTime(respondedAt),
    duration_ms: duration >= 0 && !responses.at(-1)?.is_untimed ? duration : null,
    stop_status: stop?.status ?? reading?.stop_status ?? null,
    loop_count: stop?.loop_count ?? null,
    usage,
    usage_by_model: parts.map((part) => ({ ...part, ...UNKNOWN_COST })),
    ...UNKNOWN_COST,
    attachments,
    files_edited,
    tools: fromOneSource(detailsOf(turn, "tool")).map(([, , tool]) => tool),
    warnings: warningsOf(turn),
    redactions: countRedactions(turn),
    extra: Object.fromEntries([...extraOf(turn)].reverse()),
  };
}

export function originOf(turn: Turn): Exchange["origin"] {
  if (turn.origin || isPlaceholder(turn)) return turn.origin ?? "system";
  return tableOf(turn.agent)?.originOf?.(turn.prompts[0]?.text ?? "", extraOf(turn)) ?? "user";
}

/** Reversed, so that of two values for one name the first in order is the one that stays. */
function extraOf(turn: Turn): Map<string, unknown> {
  return new Map(
    detailsOf(turn, "extra")
      .toReversed()
      .map(([, name, value]) => [name, value]),
  );
}

export function filesEdited(turn: Pick<Turn, "details">): string[] {
  return [...new Set(detailsOf(turn, "file").map(([, , path]) => path))].sort();
}

function promptTimeOf(turn: Turn): number | undefined {
  const {
    prompts: [first],
    reading,
    started_at,
  } = turn;
  if (!first || !reading) return first?.at;
  if (reading.is_timed) return hasOwnPromptTime(turn) ? first.at : (started_at ?? 0);
  return isFromHook(first) ? first.at : Math.min(first.at, reading.started_at ?? first.at);
}

/**
 * The hooks' if there are any, else the transcript's. Both tell of the same calls and attachments, in forms that cannot
 * be matched.
 */
function fromOneSource<Kind extends Detail>(details: Kind[]): Kind[] {
  const fromHooks = details.filter(([, name]) => !name.startsWith(FROM_TRANSCRIPT));
  // A call that was read while it ran and again afterwards is there twice, with the same order. One is kept.
  return fromHooks.length > 0 ? fromHooks : details.filter((detail, index) => detail[3] !== details[index - 1]?.[3]);
}

function detailsOf<Kind extends Detail[0]>(turn: Pick<Turn, "details">, kind: Kind): Extract<Detail, { 0: Kind }>[] {
  const details = turn.details.filter((detail): detail is Extract<Detail, { 0: Kind }> => detail[0] === kind);
  return details.sort((a, b) => a[3] - b[3]);
}

function warningsOf(turn: Turn): Warning[] {
  const warnings = new Set(turn.warnings);
  if (isTruncated(turn.prompts)) warnings.add("prompt_truncated");
  if (isTruncated(turn.responses)) warnings.add("response_truncated");
  if (isTruncated(turn.commentary ?? [])) warnings.add("commentary_truncated");
  if (turn.details_cutoff !== null) warnings.add("metadata_truncated");
  return [...warnings].sort();
}

function countRedactions({ prompts, responses, commentary = [], checkout, facts, details }: Turn): number {
  const counts = [...prompts, ...responses, ...commentary, checkout, ...Object.values(facts)].map(
    (item) => item?.redactions ?? 0,
  );
  return [...counts, ...details.map((detail) => detail[4])].reduce((sum, count) => sum + count, 0);
}
