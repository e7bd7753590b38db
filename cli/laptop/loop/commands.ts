import { Argument, type Command, InvalidArgumentError } from "commander";
import { RULE_NAMES, type RuleName } from "../../../hook/loops/engine.ts";
import { startLearn } from "../../../hook/loops/learn.ts";
import { startReview } from "../../../hook/loops/review.ts";
import { startUntil } from "../../../hook/loops/until.ts";
import { addHomeCommand, inHome, notAFlag } from "../home-command.ts";
import { cancelRules, setRule, showStatus } from "./manage.ts";

const MOST_TURNS = 10_000;
const MINUTES_OF_A_YEAR = 365 * 24 * 60;
const MOST_TOKENS = 1e12;

type UntilOptions = { promise: string; max: number; maxMinutes?: number; maxTokens?: number };

export function addLoopCommands(program: Command): void {
  const loop = program.command("loop").description("Set rules that give the agent follow-up turns in this workspace");

  addHomeCommand(loop, "until", "Repeat the next prompt until the agent makes a promise, stalls, or reaches the limit")
    .requiredOption(
      "--promise <text>",
      "what the agent writes, as <promise>TEXT</promise>, when it is done",
      readPromise,
    )
    .requiredOption("--max <turns>", "the most turns, the first included", wholeNumber(1, MOST_TURNS))
    .option("--max-minutes <minutes>", "ask for no further turn after this many minutes", readMinutes)
    .option("--max-tokens <tokens>", "ask for no further turn after this many tokens, such as 500k", readTokens)
    .action(
      inHome((home, { promise, max, maxMinutes, maxTokens }: UntilOptions) =>
        setRule(home, { until: startUntil(promise, max, { max_minutes: maxMinutes, max_tokens: maxTokens }) }),
      ),
    );

  addHomeCommand(loop, "learn", "Now and then, ask the agent to bring its notes in AGENTS.md up to date")
    .option("--turns <turns>", "completed turns between two requests", wholeNumber(1, MOST_TURNS), 10)
    .option("--minutes <minutes>", "minutes between two requests", wholeNumber(0, MINUTES_OF_A_YEAR), 120)
    .option("--trial", "use 3 turns and 15 minutes for the first day")
    .action(
      inHome((home, { turns, minutes, trial }: { turns: number; minutes: number; trial?: true }) =>
        setRule(home, { learn: startLearn({ turns, minutes }, trial === true, Date.now()) }),
      ),
    );

  addHomeCommand(loop, "review", "Ask for a subagent's review of edits that have had none")
    .requiredOption("--subagent <name>", "the subagent that reviews", readName)
    .action(inHome((home, { subagent }: { subagent: string }) => setRule(home, { review: startReview(subagent) })));

  addHomeCommand(loop, "status", "Show where each rule stands, and what would end it").action(inHome(showStatus));

  addHomeCommand(loop, "cancel", "Remove this workspace's rules, or one of them")
    .addArgument(new Argument("[rule]").choices(RULE_NAMES))
    .action((rule: RuleName | undefined, options) => inHome((home) => cancelRules(home, rule))(options));
}

function wholeNumber(least: number, most: number): (typed: string) => number {
  return (typed) => {
    const value = /^\d+$/.test(typed.trim()) ? Number(typed) : Number.NaN;
    if (value >= least && value <= most) return value;
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  };
}

function readMinutes(typed: string): number {
  const minutes = Number(typed);
  if (minutes > 0 && minutes <= MINUTES_OF_A_YEAR) return minutes;
  throw new InvalidArgumentError(`Give a number of minutes above 0, and at most ${MINUTES_OF_A_YEAR}.`);
}

function readTokens(typed: string): number {
  const [, digits = "", unit = ""] = /^(\d{1,3}(?:[,_]\d{3})+|\d+|[\d.]+(?=[km]))([km])?$/i.exec(typed.trim()) ?? [];
  const tokens = Math.round(Number(digits.replace(/[,_]/g, "")) * ({ k: 1e3, m: 1e6 }[unit.toLowerCase()] ?? 1));
  if (tokens >= 1 && tokens <= MOST_TOKENS) return tokens;
  throw new InvalidArgumentError("Give a whole number of tokens above 0, such as 500000, 500k or 1.5m.");
}

/** People paste the tags along with the text. */
function readPromise(typed: string): string {
  return readName(typed.replace(/<\/?promise>/g, ""));
}

function readName(typed: string): string {
  const name = typed.replace(/\s+/g, " ").trim();
  if (name === "") throw new InvalidArgumentError("It must not be empty.");
  return notAFlag(name);
}
