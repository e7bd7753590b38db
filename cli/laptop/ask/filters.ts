// The API's filters as flags. The server checks their values.

import { type Command, InvalidArgumentError, Option } from "commander";
import { addDays, explainAge } from "../../../schema/time.ts";
import { notAFlag } from "../home-command.ts";
import { formatTime } from "./format.ts";
import { remark } from "./terminal.ts";

const DAYS_AGO = ["today", "yesterday"];

const FLAGS = {
  since: ["--since <time>", "from a date, a time, today, yesterday, or an age such as 24h, 7d, 3mo or 1y"],
  until: ["--until <time>", "up to such a time; a date includes its whole day"],
  user: ["--user <email>", "only this user's"],
  agent: ["--agent <name>", "only this agent's"],
  model: ["--model <name>", "only this model's"],
  project: ["--project <name>", "only this project's"],
  repo: ["--repo <remote>", "only this repository's, however its remote is spelled"],
  branch: ["--branch <name>", "only turns that ended on this branch"],
  file: ["--file <path>", "only turns that edited or attached a path that ends so"],
  path: ["--path <path>", "the same for one exact path from the repository's top"],
  origin: ["--origin <origin>", "only prompts from the user, to a subagent, or from the system"],
  status: ["--status <status>", "only complete, prompt_only or response_only"],
  conversation_id: ["--conversation-id <id>", "only this conversation"],
  generation_id: ["--generation-id <id>", "only this turn"],
} as const;

export type FilterName = keyof typeof FLAGS;
export type Filters = Partial<Record<FilterName, string>>;

export const TOTALS_FILTERS: readonly FilterName[] = [
  "since",
  "until",
  "user",
  "agent",
  "model",
  "project",
  "repo",
  "branch",
];
export const SEARCH_FILTERS = Object.keys(FLAGS) as readonly FilterName[];

export function addFilters(command: Command, names: readonly FilterName[]): Command {
  for (const name of names) command.addOption(optionFor(name));
  return command;
}

/** The filters among a command's options, by their names in the API. It tells the user how an age is read. */
export function readFilters(options: Record<string, unknown>, zone: string): Filters {
  const given = SEARCH_FILTERS.map((name) => [name, options[optionFor(name).attributeName()]]);
  const filters: Filters = Object.fromEntries(given.filter(([, value]) => value !== undefined));
  for (const end of ["since", "until"] as const) {
    const age = explainAge(end, filters[end]);
    if (age) remark(age);
    const daysAgo = DAYS_AGO.indexOf(filters[end]?.toLowerCase() ?? "");
    if (daysAgo >= 0) filters[end] = addDays(formatTime(Date.now(), zone).slice(0, 10), -daysAgo);
  }
  return filters;
}

export function parseZone(timeZone: string): string {
  try {
    return new Intl.DateTimeFormat("en", { timeZone }).resolvedOptions().timeZone;
  } catch {
    throw new InvalidArgumentError("Give an IANA time zone, such as America/Los_Angeles.");
  }
}

export function parseLimit(typed: string): number {
  if (!/^[1-9]\d*$/.test(typed)) throw new InvalidArgumentError("Give a whole number from 1 up.");
  return Number(typed);
}

function optionFor(name: FilterName): Option {
  const [flag, description] = FLAGS[name];
  return new Option(flag, description).argParser(notAFlag);
}
