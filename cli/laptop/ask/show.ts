import { counted, oneLine } from "../../../hook/system/wording.ts";
import type { Conversation } from "../../../schema/api/conversation.ts";
import type { Exchange } from "../../../schema/api/exchange.ts";
import { type Cost, describeSource, UNKNOWN_COST } from "../../../schema/cost.ts";
import { ApiFailure } from "../../common/server-api.ts";
import { dollars, heading, whole } from "./format.ts";
import type { Reader } from "./reader.ts";
import { bold, printable, printJson } from "./terminal.ts";

export type ShowOptions = { tz: string; json?: boolean };

/** `typed` is the id of an exchange or of a conversation, or a link to either in the viewer. */
export async function show(reader: Reader, typed: string, { tz, json }: ShowOptions): Promise<void> {
  const linked = /#\/(?:exchanges|conversations)\/([^?]+)/.exec(typed)?.[1];
  const id = linked ? decodeURIComponent(linked.trim()) : typed.trim();
  if (id === "") throw new Error("The id is empty.");
  const exchange = /^[0-9a-f]{32}$/.test(id) ? await readExchange(reader, id).catch(nullIfMissing) : null;
  if (exchange) return json ? printJson(exchange) : printExchange(reader, exchange, tz);

  const conversation = await readConversation(reader, id).catch(nullIfMissing);
  if (!conversation) throw new Error(`No exchange or conversation that you may read has the id ${oneLine(id)}.`);
  if (json) return printJson(conversation);
  for (const each of conversation.exchanges) printExchange(reader, each, tz);
  const { summary, exchanges } = conversation;
  const unknown = summary ? summary.unpriced + summary.without_usage : 0;
  const cost = describeCost(summary ?? UNKNOWN_COST);
  const gap =
    unknown > 0 && summary?.cost_usd !== null ? `, without ${counted(unknown, "exchange")} of unknown cost` : "";
  console.log(`${counted(exchanges.length, "exchange")}. Cost: ${cost}${gap}\n${reader.link("conversations", id)}`);
}

function readExchange(reader: Reader, id: string): Promise<Exchange> {
  return reader.get<Exchange>(`/v1/exchanges/${id}`, {}, "generation_id");
}

async function readConversation(reader: Reader, id: string): Promise<Conversation> {
  const path = `/v1/conversations/${encodeURIComponent(id)}`;
  const conversation = await reader.get<Conversation>(path, {}, "delegations");
  while (conversation.next_cursor !== null) {
    const page = await reader.get<Conversation>(path, { cursor: conversation.next_cursor }, "delegations");
    conversation.exchanges.push(...page.exchanges);
    conversation.next_cursor = page.next_cursor;
  }
  return conversation;
}

function nullIfMissing(error: unknown): null {
  if (error instanceof ApiFailure && error.code === "not_found") return null;
  throw error;
}

/** Texts are indented, so that none can pass for a heading. */
function printExchange(reader: Reader, exchange: Exchange, zone: string): void {
  const { usage, repo, head, stop_status, warnings } = exchange;
  const tokens = (count: number | null): string => (count === null ? "unknown" : whole(count));
  const facts = {
    Link: reader.link("exchanges", exchange.id),
    Conversation: exchange.conversation_id,
    Repository: repo,
    Commit: head,
    Stopped: stop_status === "completed" ? null : stop_status,
    Tokens: usage ? `${tokens(usage.input_tokens)} in, ${tokens(usage.output_tokens)} out` : "unknown",
    Cost: describeCost(exchange),
    Warnings: warnings.join(", "),
  };
  const texts = {
    Prompt: exchange.prompt ?? "(none was captured)",
    Attached: exchange.attachments.flatMap(({ file_path }) => file_path ?? []).join("\n"),
    Commentary: exchange.commentary,
    Response: exchange.response ?? "(none was captured)",
    Edited: exchange.files_edited.join("\n"),
  };
  console.log(heading(exchange, zone));
  for (const [name, fact] of Object.entries(facts)) if (fact) console.log(`${name.padEnd(14)}${oneLine(fact)}`);
  for (const [name, text] of Object.entries(texts)) {
    if (text) console.log(`\n${bold(name)}\n${printable(text).replace(/^(?=.)/gm, "  ")}`);
  }
  console.log();
}

function describeCost({ cost_usd, cost_source }: Cost): string {
  return cost_usd === null ? "unknown" : `${dollars(cost_usd)}, ${describeSource(cost_source)}`;
}
