// Captured text stands only in code blocks and code spans, where it can mention nobody, close no issue and load no
// image.

import { counted, oneLine } from "../../../hook/system/wording.ts";
import type { Author } from "../../../schema/api/lines.ts";
import { LIMITS } from "../../../schema/limits.ts";
import { headCharacters, headItems } from "../../../schema/measure.ts";
import { NO_MATCH_PROVES_NOTHING } from "./caveats.ts";
import { formatCount, formatDollars, formatTime } from "./format.ts";
import { printable } from "./terminal.ts";

/** GitHub refuses a description of more than 65,536 characters, and the author will want some for their own words. */
const MOST_CHARACTERS = 60_000;
const SHORTEST_QUOTE = 100;
const NAMED_FILES = 10;
const ASKERS = { user: "", subagent: "a subagent of ", system: "the agent, for ", plan: "a plan approved by " };

export type PullRequestTurn = Pick<
  Author,
  "id" | "started_at" | "user" | "agent" | "model" | "origin" | "repo" | "cost_usd" | "prompt"
> & {
  url: string;
  files: string[];
  lines: number;
  is_quoted: boolean;
  attached: string | undefined;
  asked_before: string[];
};

export function describePullRequest(turns: readonly PullRequestTurn[], addedLines: number, zone: string): string {
  const entriesWith = (quoted: number): string[] =>
    turns.map((turn, index) => describeTurn(turn, index + 1, quoted, zone));
  let quoted: number = LIMITS.linePromptCharacters;
  while (quoted > SHORTEST_QUOTE && entriesWith(quoted).join("\n\n").length > MOST_CHARACTERS)
    quoted = Math.floor(quoted / 2);
  const entries = headItems(entriesWith(quoted), MOST_CHARACTERS, ({ length }) => length + 2);
  const rest = turns.length - entries.length;
  return [
    "## What was asked of agents",
    summarize(turns, addedLines),
    ...entries,
    ...(rest > 0 ? [`There is no room for the last ${counted(rest, "turn")}.`] : []),
    `_From turnlog, which matches the fingerprints of lines. ${NO_MATCH_PROVES_NOTHING}_`,
  ].join("\n\n");
}

function summarize(turns: readonly PullRequestTurn[], addedLines: number): string {
  const added = `the ${counted(addedLines, "line")} added here`;
  if (turns.length === 0) return `No turn matches ${added}.`;
  const matched = turns.reduce((sum, { lines }) => sum + lines, 0);
  const costs = turns.flatMap(({ cost_usd }) => cost_usd ?? []);
  const sum = formatDollars(costs.reduce((total, cost) => total + cost, 0));
  const cost =
    costs.length === 0 ? "unknown" : `${costs.length < turns.length ? "at least " : ""}${sum} at list prices`;
  return `${counted(turns.length, "turn")} wrote ${formatCount(matched)} of ${added}. Cost: ${cost}.`;
}

function describeTurn(turn: PullRequestTurn, number: number, quoted: number, zone: string): string {
  const { url, user, agent, model, origin, cost_usd, files, prompt, attached, asked_before } = turn;
  const facts = [
    `**[Turn ${number}](${url})**`,
    formatTime(turn.started_at, zone),
    ASKERS[origin] + (user === null ? "an unknown user" : codeSpan(user)),
    codeSpan(model ? `${agent} (${model})` : agent),
    ...(cost_usd === null ? [] : [formatDollars(cost_usd)]),
  ];
  const more = files.length > NAMED_FILES ? ` and ${counted(files.length - NAMED_FILES, "other file")}` : "";
  const quote = (text: string): string => codeBlock(text.length < quoted ? text : `${headCharacters(text, quoted)}…`);
  const earlier = asked_before.length > 0 ? ["Asked before:", ...asked_before.map(quote), "And then:"] : [];
  const noText = attached ? `Attached, with no text: ${codeSpan(attached)}` : "No prompt was captured.";
  const missing = turn.is_quoted ? noText : "The prompt is behind the link.";
  return [
    facts.join(" · "),
    `${counted(turn.lines, "line")} in ${files.slice(0, NAMED_FILES).map(codeSpan).join(", ")}${more}`,
    ...earlier,
    prompt === null ? missing : quote(prompt),
  ].join("\n\n");
}

function codeBlock(text: string): string {
  const fence = backticksAround(text, 3);
  return `${fence}text\n${printable(text).trim()}\n${fence}`;
}

function codeSpan(text: string): string {
  const [line, fence] = [oneLine(text) || " ", backticksAround(oneLine(text), 1)];
  return line.includes("`") ? `${fence} ${line} ${fence}` : fence + line + fence;
}

/** More of them than the text has in a row, so that it cannot end its own block. */
function backticksAround(text: string, least: number): string {
  return "`".repeat(Math.max(least, ...Array.from(text.matchAll(/`+/g), ([run]) => run.length + 1)));
}
