import type { VNode } from "preact";
import type { Exchange, Warning } from "../../../schema/api/exchange.ts";
import { addCosts } from "../../../schema/cost.ts";
import { sumUsage } from "../../../schema/model-usage.ts";
import { Verbatim } from "../text/verbatim.tsx";
import { Badge } from "../ui/badge.tsx";
import { Disclosure } from "../ui/disclosure.tsx";
import { costMark, costTitle, counted, dollars, duration, tokens, whole, words } from "../ui/format.ts";

const WARNINGS: Record<Warning, string> = {
  commentary_truncated: "Commentary cut short",
  damaged_text: "Text arrived damaged",
  encoding_repaired: "Encoding repaired",
  metadata_truncated: "Details cut short",
  prompt_truncated: "Prompt cut short",
  response_truncated: "Response cut short",
};

/**
 * The line under an exchange, which opens to all else that is known of it. An exchange that holds a whole loop has no
 * duration here, since the loop's timeline shows it.
 */
export function Details({ exchange, hasOwnDuration }: { exchange: Exchange; hasOwnDuration: boolean }): VNode {
  const { duration_ms, usage, cost_usd, branch, tools, redactions, warnings } = exchange;
  const facts = [
    hasOwnDuration && duration_ms !== null && duration(duration_ms),
    usage && tokens(usage.input_tokens, usage.output_tokens),
    usage && (cost_usd === null ? "cost unknown" : dollars(cost_usd) + costMark(exchange)),
    tools.length > 0 && counted(tools.length, "tool call"),
    redactions > 0 && `${counted(redactions, "secret")} masked`,
    branch && `on ${branch}`,
  ].filter(Boolean);
  const summary = (
    <>
      {warnings.map((warning) => (
        <Badge key={warning} tone="warning">
          {WARNINGS[warning] ?? words(warning)}
        </Badge>
      ))}
      <span>{facts.join(" · ") || "Details"}</span>
    </>
  );
  return (
    <Disclosure class="details" name={`${exchange.id} details`} summary={summary}>
      <Fields fields={fieldsOf(exchange)} />
    </Disclosure>
  );
}

type Field = [name: string, lines: (string | null | undefined)[]];

export function Fields({ fields }: { fields: Field[] }): VNode {
  const known = fields
    .map(([name, lines]) => ({ name, text: lines.filter(Boolean).join("\n") }))
    .filter(({ text }) => text);
  return (
    <dl class="fields">
      {known.map(({ name, text }) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>
            <Verbatim text={text} />
          </dd>
        </div>
      ))}
    </dl>
  );
}

function costOf(exchange: Exchange): string {
  const { cost_usd, usage_by_model: parts } = exchange;
  if (cost_usd !== null) return `${dollars(cost_usd, 4)}. ${costTitle(exchange)}`;
  const unpriced = parts.find((part) => part.cost_usd === null);
  if (!unpriced) return "Unknown: the agent reported no tokens";
  return unpriced.model ? `Unknown: ${nameOf(unpriced)} has no price` : "Unknown: the agent named no model";
}

type Part = Exchange["usage_by_model"][number];

function nameOf({ model, tier }: Pick<Part, "model" | "tier">): string {
  return `${model ?? "an unnamed model"}${tier ? `:${tier}` : ""}`;
}

/** A line for each model and tier, unless there is only the exchange's own. */
function modelLines({ model, usage_by_model }: Exchange): string[] {
  const byName = Map.groupBy(usage_by_model, nameOf);
  if ([...byName.keys()].every((name) => name === nameOf({ model, tier: null }))) return [];
  return [...byName].map(([name, parts]) => {
    const [usage, cost] = [sumUsage(parts), addCosts(parts)];
    const price = cost.cost_usd === null ? "cost unknown" : dollars(cost.cost_usd, 4) + costMark(cost);
    return [name, tokens(usage?.input_tokens ?? null, usage?.output_tokens ?? null), price].join(" · ");
  });
}

function fieldsOf(exchange: Exchange): Field[] {
  const calls = exchange.tools.map(({ name, duration_ms, failed }) =>
    [name ?? "unnamed", duration_ms !== null && duration(duration_ms), failed && "failed"].filter(Boolean).join(" · "),
  );
  const counters = Object.entries(exchange.usage ?? {}).map(([name, count]) =>
    count === null ? null : `${whole(count)} ${words(name.replace("_tokens", ""))}`,
  );
  return [
    ["Files edited", exchange.files_edited],
    ["Attachments", exchange.attachments.map(({ file_path, type }) => file_path ?? type)],
    ["Tool calls", calls],
    ["Tokens", [counters.filter(Boolean).join(" · ")]],
    ["Cost", [costOf(exchange)]],
    ["Models", modelLines(exchange)],
    ["User", [exchange.user]],
    ["Workspace", exchange.workspace_roots],
    ["Repository", [exchange.repo]],
    ["Branch", [exchange.branch]],
    ["Commit", [exchange.head]],
    ["Agent", [`${exchange.agent} ${exchange.agent_version ?? ""}`]],
    ["Stop", [exchange.stop_status]],
    ["Other fields", Object.entries(exchange.extra).map(([name, value]) => `${name}: ${JSON.stringify(value)}`)],
    ["Exchange", [exchange.id]],
    ["Generation", [exchange.generation_id]],
    ["Conversation", [exchange.conversation_id]],
  ];
}
