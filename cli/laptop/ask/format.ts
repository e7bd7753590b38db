// Times, money and turns as the reading commands show them.

import { oneLine } from "../../../hook/system/wording.ts";
import type { Exchange, ExchangeSummary } from "../../../schema/api/exchange.ts";
import { attachedWithoutText } from "../../../schema/attached.ts";
import type { Reader } from "./reader.ts";
import { bold } from "./terminal.ts";

const PREVIEW_CHARACTERS = 240;

/** `asked_before` is what led to a prompt that says little by itself. */
export type Found = Exchange & { snippet?: string; asked_before?: Exchange[] };

/** "2026-05-02 13:00", which is how Swedish writes it. */
export function formatTime(time: string | number, timeZone: string): string {
  return new Date(time).toLocaleString("sv", { timeZone, dateStyle: "short", timeStyle: "short" });
}

export function formatCount(count: number): string {
  return count.toLocaleString("en");
}

export function formatDollars(cost: number | null): string {
  if (cost === null) return "unknown";
  if (cost > 0 && cost < 0.005) return "<$0.01";
  return cost.toLocaleString("en", { style: "currency", currency: "USD" });
}

/** When, who, of which agent, and where. */
export function heading(exchange: Exchange | ExchangeSummary, zone: string): string {
  const { started_at, user, agent, model, project, branch, origin } = exchange;
  const asker = user ?? "unknown user";
  const parts = [
    origin === "subagent" ? `a subagent's task for ${asker}` : origin === "system" ? `the agent, for ${asker}` : asker,
    model ? `${agent} (${model})` : agent,
    project && (branch ? `${project} on ${branch}` : project),
  ];
  return [bold(formatTime(started_at, zone)), ...parts.flatMap((part) => (part ? oneLine(part) : []))].join("  ");
}

/** The prompt's text, or what stands in for it. */
export function promptText(exchange: Pick<Exchange, "prompt" | "attachments">): string {
  const attached = attachedWithoutText(exchange);
  return exchange.prompt ?? (attached ? `(${attached} attached, no text)` : "(no prompt was captured)");
}

/** The end of an answer is shown, since that is where its question or its choices are. */
function endOfAnswer({ response }: Exchange): string[] {
  const line = oneLine(response ?? "", Infinity);
  const end = line.length > 2 * PREVIEW_CHARACTERS ? `…${line.slice(-2 * PREVIEW_CHARACTERS)}` : line;
  return line === "" ? [] : [`The agent then: ${end}`];
}

/** Each turn in a few lines, from the start of its prompt and its answer, or from where the search matched. */
export function printTurns(reader: Reader, exchanges: readonly Found[], zone: string): void {
  for (const exchange of exchanges) {
    const { id, prompt, response, snippet, asked_before = [] } = exchange;
    const match = snippet && oneLine(snippet, 2 * PREVIEW_CHARACTERS).replace(/⟦.*?⟧/g, bold);
    const isInPrompt =
      snippet && oneLine(prompt ?? "", Infinity).includes(oneLine(snippet.replace(/[⟦⟧…]/g, ""), Infinity));
    const lines = [
      ...asked_before.map((earlier) => `Asked before: ${oneLine(earlier.prompt ?? "", PREVIEW_CHARACTERS)}`),
      ...(exchange.origin === "user" ? asked_before.slice(-1).flatMap(endOfAnswer) : []),
      `> ${isInPrompt ? match : oneLine(promptText(exchange), PREVIEW_CHARACTERS)}`,
      (!isInPrompt && match) || oneLine(response ?? "(no response was captured)", PREVIEW_CHARACTERS),
      reader.link("exchanges", id),
    ];
    console.log(`${[heading(exchange, zone), ...lines].join("\n  ")}\n`);
  }
}
