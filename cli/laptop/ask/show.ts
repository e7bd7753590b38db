import { counted, oneLine } from "../../../hook/system/wording.ts";
import type { Exchange } from "../../../schema/api/exchange.ts";
import { type Cost, describeSource, UNKNOWN_COST } from "../../../schema/cost.ts";
import { find } from "./find.ts";
import { formatCount, formatDollars, heading, promptText } from "./format.ts";
import type { Reader } from "./reader.ts";
import { bold, printable, printJson } from "./terminal.ts";

export type ShowOptions = { tz: string; json?: boolean };

/** `typed` is the id of an exchange or of a conversation, or a link to either in the viewer. */
export async function show(reader: Reader, typed: string, { tz, json }: ShowOptions): Promise<void> {
  const conversation = await find(reader, typed);
  if (json) return printJson(conversation);
  if (!("exchanges" in conversation)) return printExchange(reader, conversation, tz);
  for (const each of conversation.exchanges) printExchange(reader, each, tz);
  const { id, summary, exchanges } = conversation;
  const unknown = summary ? summary.unpriced + summary.without_usage : 0;
  const cost = describeCost(summary ?? UNKNOWN_COST);
  const gap =
    unknown > 0 && summary?.cost_usd !== null ? `, without ${counted(unknown, "exchange")} of unknown cost` : "";
  console.log(`${counted(exchanges.length, "exchange")}. Cost: ${cost}${gap}\n${reader.link("conversations", id)}`);
}

/** Texts are indented, so that none can pass for a heading. */
function printExchange(reader: Reader, exchange: Exchange, zone: string): void {
  const { usage, repo, head, stop_status, warnings } = exchange;
  const tokens = (count: number | null): string => (count === null ? "unknown" : formatCount(count));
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
    Prompt: promptText(exchange),
    Attached: exchange.attachments.map(({ file_path, type }) => file_path ?? type ?? "file").join("\n"),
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
  return cost_usd === null ? "unknown" : `${formatDollars(cost_usd)}, ${describeSource(cost_source)}`;
}
