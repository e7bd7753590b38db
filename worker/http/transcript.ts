import type { Conversation, Decision, Delegation, Loop } from "../../schema/api/conversation.ts";
import type { Exchange } from "../../schema/api/exchange.ts";
import { describeSource } from "../../schema/cost.ts";
import { answersWithin } from "../../schema/loop-answers.ts";
import { compareText } from "../../schema/measure.ts";
import { isoTime } from "../../schema/time.ts";
import { type Position, timeOf } from "../store/store.ts";

/** ISO times are compared as text. */
const AFTER_ANY_TIME = "9";

/** One page of a conversation as Markdown. Captured texts are block quotes, so none can pose as the transcript's own. */
export function transcriptOf(conversation: Conversation, cursor: Position | undefined): string {
  const { id, exchanges, delegations, next_cursor } = conversation;
  // Each delegation is on one page: that of the first exchange to start after it, or else the last.
  const from = cursor === undefined ? "" : isoTime(timeOf(cursor));
  const to = next_cursor === null ? AFTER_ANY_TIME : (exchanges.at(-1)?.started_at ?? from);
  const entries = [
    ...exchanges.map((exchange) => ({ at: exchange.started_at, text: exchangeSection(exchange, conversation) })),
    ...delegations
      .filter(({ at }) => at >= from && at < to)
      .map((note) => ({ at: note.at, text: delegationSection(note) })),
  ];
  const sections = entries.sort((a, b) => compareText(a.at, b.at)).map(({ text }) => text);
  const title = cursor === undefined ? [`# Conversation ${code(id)}`] : [];
  // A comment, so that pages put end to end read as one document.
  const more = next_cursor === null ? [] : [`<!-- It goes on at cursor=${next_cursor} -->\n`];
  return `${[...title, ...sections, ...more].join("\n\n")}\n`;
}

function exchangeSection(exchange: Exchange, { loops, decisions }: Conversation): string {
  const { id, started_at, user, model, origin, planned_in, stop_status, repo, branch, head } = exchange;
  const { prompt, commentary, response, files_edited } = exchange;
  const checkout = [repo, branch, head].filter((name) => name !== null).map(code);
  const loop = loops.find(({ exchange_ids }) => exchange_ids.includes(id));
  const turn = loop?.exchange_ids.length === 1 ? "" : `turn ${(loop?.exchange_ids.indexOf(id) ?? 0) + 1} `;
  const place = loop ? [`loop ${turn}of ${loop.iterations}`] : [];
  const answers = answersWithin(exchange, loop);
  const attached = exchange.attachments.map(({ file_path, type }) => code(file_path ?? type ?? "file"));
  const interruption = stop_status === null || stop_status === "completed" ? [] : [stop_status];
  const names = [user, model].filter((name) => name !== null).map(code);
  const heading = [started_at, ...names, ...(origin === "user" ? [] : [origin]), ...place, ...interruption];
  return [
    `## ${heading.join(" · ")}`,
    ...(planned_in === null ? [] : [`Planned in [${code(planned_in)}](${conversationLink(planned_in)})`]),
    ...(prompt === null ? [] : [`**${origin === "plan" ? "Approved plan" : "Prompt"}**\n\n${quote(prompt)}`]),
    ...(attached.length === 0 ? [] : [`Attached: ${attached.join(", ")}`]),
    ...(commentary === null ? [] : [`**Commentary**\n\n${quote(commentary)}`]),
    ...answers.flatMap(({ number, text, decisions }) => [
      `**Response ${number} of ${loop?.iterations}**\n\n${text === null ? "None." : quote(text)}`,
      ...decisions.map(decisionLine),
    ]),
    ...(response === null || answers.length > 0 ? [] : [`**Response**\n\n${quote(response)}`]),
    ...(files_edited.length === 0 ? [] : [`Edited: ${files_edited.map(code).join(", ")}`]),
    ...(checkout.length === 0 ? [] : [`In: ${checkout.join(" · ")}`]),
    ...decisions.filter(({ exchange_id }) => exchange_id === id && answers.length === 0).map(decisionLine),
    ...(loop?.exchange_ids.at(-1) === id ? [loopLine(loop)] : []),
  ].join("\n\n");
}

function delegationSection({ at, subagent_type, status, task, description, summary }: Delegation): string {
  const texts = Object.entries({ Task: task ?? description, Summary: summary });
  return [
    `## ${at} · subagent ${code(subagent_type ?? "unknown")} · ${code(status ?? "ended")}`,
    ...texts.flatMap(([label, text]) => (text === null ? [] : `**${label}**\n\n${quote(text)}`)),
  ].join("\n\n");
}

function decisionLine({ rule, action, reason, detail }: Decision): string {
  return `Rule ${code(rule ?? "unknown")} decided ${code(action ?? "nothing")}: ${code(detail ?? reason ?? "no reason")}`;
}

function loopLine(loop: Loop): string {
  const ending = loop.ending === "open" ? "still open" : `ended ${loop.ending}`;
  const source = loop.cost_source === "list" ? "" : `, ${describeSource(loop.cost_source)}`;
  const facts = [
    `${loop.iterations} iterations`,
    `${loop.input_tokens} tokens in and ${loop.output_tokens} out`,
    ...(loop.cost_usd === null ? [] : [`about $${loop.cost_usd.toFixed(2)}${source}`]),
    ...(loop.longest_stall > 0 ? [`${loop.longest_stall} equal turns in a row`] : []),
    `files edited: ${loop.files_edited.length}`,
    `delegations: ${loop.delegations}`,
    loop.ending_reason === null ? ending : `${ending} (${code(loop.ending_reason)})`,
  ];
  return `**${loop.stalled ? "Loop, stalled" : "Loop"}:** ${facts.join("; ")}.`;
}

/** Relative to the transcript's own address. Parentheses would end the link. */
function conversationLink(id: string): string {
  return `./${encodeURIComponent(id).replaceAll("(", "%28").replaceAll(")", "%29")}?format=markdown`;
}

function quote(text: string): string {
  return `> ${text.replace(/\r\n|\r|\n/g, "$&> ")}`;
}

/** A code span on one line, with a fence longer than any run of backticks in it. */
function code(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  const padding = longest > 0 ? " " : "";
  return ["`".repeat(longest + 1), padding, text.replace(/\s+/g, " "), padding, "`".repeat(longest + 1)].join("");
}
