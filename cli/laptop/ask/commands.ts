import { type Command, Option } from "commander";
import type { Grouping } from "../../../schema/api/totals.ts";
import { localZone } from "../../../schema/time.ts";
import { addHomeCommand, enterHome, type HomeOption, notAFlag } from "../home-command.ts";
import { type BlameOptions, blame } from "./blame.ts";
import { type ContinueOptions, continueConversation, parseAgent, STARTABLE } from "./continue.ts";
import { addFilters, parseLimit, parseZone, SEARCH_FILTERS, TOTALS_FILTERS } from "./filters.ts";
import { type PrOptions, pr } from "./pr.ts";
import { Reader } from "./reader.ts";
import { type SearchOptions, search } from "./search.ts";
import { share } from "./share.ts";
import { type ShowOptions, show } from "./show.ts";
import { type UsageOptions, usage } from "./usage.ts";
import { type WhyOptions, why } from "./why.ts";

const GROUPINGS: readonly Grouping[] = ["day", "month", "user", "model", "project", "repo", "branch", "agent"];
const DEFAULT_LIMIT = 20;

type Typed<Options> = Omit<Options, "tz"> & HomeOption & { tz?: string };

export function addReadingCommands(program: Command): void {
  const add = (name: string, description: string): Command =>
    addHomeCommand(program, name, description)
      .option("--json", "print JSON")
      .option("--tz <zone>", "the IANA zone of dates and times (default: this laptop's)", parseZone);
  const limit = new Option("--limit <count>", "how many to show").argParser(parseLimit).default(DEFAULT_LIMIT);

  add("why", "Show the turns behind a file, a line or a commit")
    .argument("[path]", "a file, or FILE:LINE")
    .option("--commit <rev>", "a commit, such as HEAD or a hash", notAFlag)
    .addOption(limit)
    .action((path: string | undefined, options: Typed<WhyOptions>) => why(readerFor(options), path, zoned(options)));

  add("blame", "Show each line of a file beside the turn that wrote it")
    .argument("<path>", "a file")
    .action((path: string, options: Typed<BlameOptions>) => blame(readerFor(options), path, zoned(options)));

  add("pr", "Write Markdown for a pull request: what was asked of agents for its lines")
    .argument("[range]", "such as main..topic (default: this branch against the remote's default branch)")
    .option("--quote-all", "also quote other people's prompts, which are otherwise only linked")
    .action((range: string | undefined, options: Typed<PrOptions>) =>
      pr(readerFor(options), enterHome(options.home), range, zoned(options)),
    );

  addFilters(add("search", "Search prompts, responses and paths"), SEARCH_FILTERS)
    .argument("[words...]", "a question, keywords, '\"a phrase\"' or 'prefix*'; without any, the latest turns")
    .addOption(
      new Option("--sort <sort>", "default: relevance for a sentence, or if time finds nothing").choices([
        "time",
        "relevance",
      ]),
    )
    .addOption(new Option("--order <order>", "asc puts the oldest first").choices(["desc", "asc"]))
    .addOption(limit)
    .option("--cursor <cursor>", "go on where an earlier search ended")
    .action((words: string[], options: Typed<SearchOptions>) => search(readerFor(options), words, zoned(options)));

  add("show", "Print a whole exchange or conversation")
    .argument("<id>", "its id, or its link")
    .action((id: string, options: Typed<ShowOptions>) => show(readerFor(options), id, zoned(options)));

  addHomeCommand(
    program,
    "continue",
    "Start an agent here on a brief of a conversation, from any agent, laptop or teammate",
  )
    .argument("<id>", "its id or its link, or those of one of its exchanges")
    .option("--in <agent>", `one of ${STARTABLE} (default: the conversation's own)`, parseAgent)
    .option("--print", "print the brief, and start nothing")
    .action((id: string, options: ContinueOptions & HomeOption) =>
      continueConversation(readerFor(options), id, options),
    );

  addHomeCommand(program, "share", "Open the viewer's form for sharing a conversation, or else this repository")
    .argument("[id]", "the conversation's id or link")
    .action((id: string | undefined, options: HomeOption) => share(readerFor(options), id));

  addFilters(add("usage", "Count exchanges and tokens, with an estimate of their cost"), TOTALS_FILTERS)
    .addOption(new Option("--group-by <grouping>", "a row for each").choices(GROUPINGS).default("day"))
    .addOption(new Option("--then-by <grouping>", "a second grouping, within the first").choices(GROUPINGS))
    .addOption(new Option("--csv", "print CSV").conflicts("json"))
    .action((options: Typed<UsageOptions>) => usage(readerFor(options), zoned(options)));
}

function readerFor({ home }: HomeOption): Reader {
  return new Reader(enterHome(home));
}

/** Not the flag's default, since looking the zone up would slow every other command. */
function zoned<Options extends { tz?: string }>(options: Options): Options & { tz: string } {
  return { ...options, tz: options.tz ?? localZone() };
}
