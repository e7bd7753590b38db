// A line without merging data cannot say which texts it joins, so it only fills what the store lacks.
import { normalizePath, projectOf } from "../../../schema/workspace.ts";
import { textsOf } from "../merge/event-turn.ts";
import { toExchange } from "../merge/exchange.ts";
import { isPlaceholder } from "../merge/placeholder.ts";
import { type Detail, emptyTurn, type Fact, RANKS, type Text, type Turn } from "../merge/turn.ts";
import { divide } from "../merge/usage.ts";
import type { ExchangeLine } from "./line-schema.ts";

export function plainTurn(line: ExchangeLine): Turn {
  const { stop_status: status, loop_count, usage } = line;
  const at = Math.min(...[line.started_at, line.prompted_at, line.responded_at].filter((time) => time !== null));
  const promptedAt = line.prompted_at ?? at;
  const respondedAt = line.responded_at ?? Math.min(promptedAt + (line.duration_ms ?? 0), Date.now());
  const isUntimed =
    line.duration_ms === null && respondedAt === promptedAt && (line.prompt !== null || line.responded_at === null);
  const roots = line.workspace_roots.length === 0 && line.project ? [line.project] : line.workspace_roots;
  const isOwnProject = line.project !== projectOf(roots.map(normalizePath), line.files_edited.map(normalizePath));
  const checkout = {
    root: line.checkout_roots.map(normalizePath)[0] ?? null,
    project: isOwnProject && line.workspace_roots.length > 0 ? line.project : null,
    repo: line.repo,
    branch: line.branch,
    head: line.head,
  };
  const fact = <Value>(value: Value | null): Fact<Value> | null =>
    value === null ? null : { rank: RANKS.imported, at, value, redactions: 0 };
  const standIn = (text: Text, redactions: number | null): Text => ({
    ...text,
    redactions: redactions ?? 0,
    is_stand_in: true,
  });
  const needsParts = line.response === null || line.usage_by_model.length > 0;
  const imported_usage = usage
    ? divide({ ...usage, cache_write_1h_tokens: null }, line.usage_by_model, null)
    : line.usage_by_model;
  return {
    ...emptyTurn(line.agent, line.generation_id),
    started_at: at,
    prompts: textsOf(line.prompt, promptedAt, null).map((text) => standIn(text, line.redactions)),
    responses: textsOf(line.response, respondedAt, usage).map((text) => ({
      ...standIn(text, line.prompt ? 0 : line.redactions),
      ...(isUntimed && { is_untimed: true }),
    })),
    stop: status === null && loop_count === null && usage === null ? null : { status, loop_count, usage },
    facts: {
      conversation_id: fact(line.conversation_id),
      model: fact(line.model),
      agent_version: fact(line.agent_version),
      user: fact(line.user),
      workspace_roots: roots.length > 0 ? fact(roots.map(normalizePath)) : null,
    },
    details: [
      ...line.files_edited.map((path): Detail => ["file", "", normalizePath(path), 0, 0]),
      ...line.attachments.map((attachment, index): Detail => ["attachment", "", attachment, index, 0]),
      ...line.tools.map((tool, index): Detail => ["tool", String(index), tool, index, 0]),
      ...Object.entries(line.extra ?? {}).map(([name, value]): Detail => ["extra", name, value, RANKS.imported, 0]),
    ],
    warnings: line.warnings,
    ...(needsParts && imported_usage.length > 0 && { imported_usage }),
    ...(line.commentary !== null && { commentary: textsOf(line.commentary, 0, null) }),
    ...(line.origin !== null && line.origin !== "user" && { origin: line.origin }),
    ...(line.planned_in !== null && { planned_in: line.planned_in }),
    ...(Object.values(checkout).some(Boolean) && {
      checkout: { rank: RANKS.imported, at, value: checkout, redactions: 0 },
    }),
  };
}

/** The part of `plain` for which `stored` has nothing. */
export function missingFrom(stored: Turn, plain: Turn): Turn {
  const prompts = stored.prompts.length > 0 && !isPlaceholder(stored) ? [] : plain.prompts;
  const responses = stored.responses.length > 0 ? [] : plain.responses;
  const added = [...prompts, ...responses];
  const slotOf = ([kind, name]: Detail): string => (kind === "extra" ? `extra ${name}` : kind);
  const filledSlots = new Set(stored.details.map(slotOf));
  const { stop_status, loop_count, usage } = toExchange(stored);
  const stop = {
    status: stop_status === null ? (plain.stop?.status ?? null) : null,
    loop_count: loop_count === null ? (plain.stop?.loop_count ?? null) : null,
    usage: usage === null ? (plain.stop?.usage ?? null) : null,
  };
  const facts = Object.entries(plain.facts).map(([name, fact]) => [
    name,
    stored.facts[name as keyof Turn["facts"]] ? null : fact,
  ]);
  return {
    ...plain,
    started_at: added[0]?.at ?? null,
    prompts,
    responses,
    stop: Object.values(stop).some((value) => value !== null) ? stop : null,
    facts: Object.fromEntries(facts),
    details: plain.details.filter((detail) => !filledSlots.has(slotOf(detail))),
    warnings: added.length > 0 ? plain.warnings : [],
    commentary: stored.commentary ? undefined : plain.commentary,
    checkout: stored.checkout ? undefined : plain.checkout,
    imported_usage: usage === null ? plain.imported_usage : undefined,
  };
}
