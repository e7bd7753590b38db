// Git says which files changed and when (spans.ts), and the server which turns edited those files then.

import fs from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { followLinks } from "../../../hook/system/disk/files.ts";
import { type Repository, readRepository } from "../../../hook/system/git/repository.ts";
import { askGit } from "../../../hook/system/git/run-git.ts";
import { counted, oneLine } from "../../../hook/system/wording.ts";
import type { Exchange, ExchangePage } from "../../../schema/api/exchange.ts";
import { LIMITS } from "../../../schema/limits.ts";
import { normalizeRepo } from "../../../schema/repo.ts";
import { HOUR } from "../../../schema/time.ts";
import { normalizePath } from "../../../schema/workspace.ts";
import { printTurns } from "./format.ts";
import { History } from "./git-history.ts";
import type { Query, Reader } from "./reader.ts";
import { type Question, Questions, type Span } from "./spans.ts";
import { printJson, remark } from "./terminal.ts";

const GIT_TIMEOUT_MS = 60_000;
/** An agent may commit several times in one turn, so a turn that began this long before a commit may still have made it. */
const LONGEST_TURN_MS = 12 * HOUR;
const CAVEAT =
  "This is evidence, not proof. An edit by hand, or by a command such as sed, is in no turn. " +
  "After a rebase or a squash, a commit's times can miss its turns or take in others.";

export type WhyOptions = { commit?: string; limit: number; tz: string; json?: boolean };

type Place = { file: string; line: number | null };
type Checkout = Repository & { root: string };

export async function why(reader: Reader, typed: string | undefined, options: WhyOptions): Promise<void> {
  const { commit: revision = "", limit, tz } = options;
  if (Boolean(typed) === Boolean(revision)) throw new Error("Give either PATH, PATH:LINE or --commit REV.");
  const place = typed ? parsePlace(typed) : null;
  const checkout = await checkoutAt(place ? dirname(place.file) : process.cwd());
  const history = new History(checkout.root);
  const questions = new Questions(history, checkout.head !== null, tz);
  let question = await (place ? askAbout(questions, checkout, place) : questions.aboutCommit(revision));

  const upstream = normalizeRepo((await history.upstreamUrl()) ?? "");
  const repos = [...new Set([checkout.repo, upstream])].filter((repo) => repo !== null);
  // One more than is shown tells whether there are more.
  const finder = new TurnFinder(reader, repos, checkout.project, limit + 1);
  let found = await finder.find(question);
  if (found.length === 0 && question.otherwise) {
    question = question.otherwise;
    found = await finder.find(question);
  }

  const exchanges = found.slice(0, limit);
  const byName = exchanges.filter(({ repo }) => repo === null).length;
  const project = `the project's name, ${oneLine(checkout.project)}`;
  const notes = [
    found.length > limit && `These are the latest ${limit}. --limit shows more.`,
    found.length === 0 && question.commit && place && "Without a line, it shows every turn that edited the file.",
    repos.length === 0
      ? `This repository has no remote, so turns were matched by ${project}.`
      : byName > 0 && `Matched by ${project}, for lack of a remote in the record: ${counted(byName, "turn")}.`,
    (await history.isShallow()) && "This clone is shallow, so older renames and changes are not known.",
    CAVEAT,
  ].filter((note) => typeof note === "string");
  if (options.json) return printJson({ exchanges, commit: question.commit?.id ?? null, notes });
  console.log(`${oneLine(question.title, 2000)}:\n`);
  if (exchanges.length === 0) console.log("None was found.\n");
  printTurns(reader, exchanges, tz);
  remark(notes.join("\n"));
}

/** A file that is really named "a:2" wins. A column, as compilers print it, is dropped. */
function parsePlace(typed: string): Place {
  const [, path, line] = (!fs.existsSync(typed) && /^(.+?):(\d+)(?::\d+)?:?$/s.exec(typed)) || [];
  const file = realPath(resolve(path ?? typed));
  if (fs.statSync(file, { throwIfNoEntry: false })?.isDirectory()) {
    throw new Error(`${oneLine(file)} is a folder. Name a file, or use --commit.`);
  }
  return { file, line: line ? Number(line) : null };
}

/** Follows links as far as the path exists, since a file that was deleted has a history too. */
function realPath(path: string): string {
  return fs.existsSync(path) || dirname(path) === path
    ? followLinks(path)
    : join(realPath(dirname(path)), basename(path));
}

async function checkoutAt(folder: string): Promise<Checkout> {
  if (!fs.existsSync(folder) && dirname(folder) !== folder) return checkoutAt(dirname(folder));
  const repository = await readRepository(folder, GIT_TIMEOUT_MS);
  if (repository?.root) return { ...repository, root: repository.root };
  const reason = await askGit(folder, ["rev-parse", "--show-toplevel"]).catch((error: Error) => error.message);
  throw new Error(
    `${oneLine(folder)} is in no checkout that git can read (${oneLine(reason)}). "turnlog search --file NAME" needs none.`,
  );
}

async function askAbout(questions: Questions, { root }: Checkout, { file, line }: Place): Promise<Question> {
  const path = normalizePath(file).slice(root.length).replace(/^\//, "");
  const exists = fs.existsSync(file);
  if (line === null) {
    const question = await questions.aboutFile(path);
    if (exists || question.lastCommit) return question;
    return { ...question, title: `${path} is neither here nor in this branch's history. Turns that edited it` };
  }
  if (!exists) throw new Error(`${oneLine(file)} does not exist. Without a line, it shows a deleted file's turns too.`);
  const lines = fs.readFileSync(file, "latin1").replace(/\n$/, "").split("\n").length;
  if (line < 1 || line > lines) throw new Error(`${oneLine(path)} has ${counted(lines, "line")}, and no line ${line}.`);
  return questions.aboutLine(path, line);
}

/** Finds the turns of one repository. One that recorded no remote, as the first release's did, goes by its project's name. */
class TurnFinder {
  readonly #reader: Reader;
  readonly #repos: readonly string[];
  readonly #scopes: Query[];
  readonly #limit: number;

  constructor(reader: Reader, repos: readonly string[], project: string, limit: number) {
    this.#reader = reader;
    this.#repos = repos;
    this.#scopes = [...repos.map((repo) => ({ repo })), { project }];
    this.#limit = limit;
  }

  /** The newest first. */
  async find({ spans, commit }: Question): Promise<Exchange[]> {
    const found = new Map<string, Exchange>();
    for (const span of spans) {
      const lists = await Promise.all(this.#scopes.map((scope) => this.#findIn(scope, span, commit?.authoredAt)));
      for (const exchange of lists.flat()) found.set(exchange.id, exchange);
    }
    return [...found.values()].sort((a, b) => b.started_at.localeCompare(a.started_at)).slice(0, this.#limit);
  }

  /** The turns that began in the span, or that were still running at `madeAt`. */
  async #findIn(scope: Query, { paths, since = 0, until }: Span, madeAt = Infinity): Promise<Exchange[]> {
    const belongs = ({ repo, started_at, responded_at }: Exchange): boolean =>
      (repo === null || this.#repos.includes(repo)) &&
      (Date.parse(started_at) >= since || Date.parse(responded_at ?? started_at) >= madeAt);
    const query = {
      ...scope,
      edited: paths,
      status: "all",
      since: since ? new Date(Math.min(since, madeAt - LONGEST_TURN_MS)).toISOString() : undefined,
      until: until && new Date(until).toISOString(),
      limit: Math.min(this.#limit, LIMITS.pageItems),
    };
    const exchanges: Exchange[] = [];
    for (let cursor: string | null | undefined; cursor !== null && exchanges.length < this.#limit; ) {
      const page: ExchangePage = await this.#reader.get<ExchangePage>(
        "/v1/exchanges",
        { ...query, cursor },
        "exchanges",
      );
      exchanges.push(...page.exchanges.filter(belongs));
      cursor = page.next_cursor;
    }
    return exchanges;
  }
}
