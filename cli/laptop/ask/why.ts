// There are two kinds of evidence. By line, a turn's fingerprints match (line-authors.ts). By time, it edited the file
// shortly before the commit (turn-finder.ts), which is the second answer, for short runs and for edits without
// fingerprints.

import fs from "node:fs";
import { dirname, resolve } from "node:path";
import { realPath } from "../../../hook/system/disk/files.ts";
import { counted, oneLine } from "../../../hook/system/wording.ts";
import type { Exchange } from "../../../schema/api/exchange.ts";
import type { Author } from "../../../schema/api/lines.ts";
import { SHORTEST_MOVED_CHARACTERS } from "../../../schema/lines/fingerprint.ts";
import { mapConcurrently, withAskedBefore } from "./asked-before.ts";
import { caveatsOf, IGNORED_FILE } from "./caveats.ts";
import { type Checkout, checkoutAt, pathIn, readCode } from "./checkout.ts";
import { printTurns } from "./format.ts";
import type { Commit } from "./git-history.ts";
import { authorsOf, byLine, LineAuthors } from "./line-authors.ts";
import type { Reader } from "./reader.ts";
import { type Question, Questions } from "./spans.ts";
import { printJson, remark } from "./terminal.ts";
import { TurnFinder } from "./turn-finder.ts";

const BY_LINE =
  "This is strong evidence: the turn's edit added the same text, white space aside, before it was committed.";
const BY_TIME =
  "Where only the file and the time agree, that is evidence, not proof. An edit by hand, or by a command such as sed, " +
  "is in no turn. After a rebase or a squash, a commit's times can miss its turns or take in others.";

export type WhyOptions = { commit?: string; limit: number; tz: string; json?: boolean };

type Place = { file: string; line: number | null };
type Context = { reader: Reader; checkout: Checkout; questions: Questions; finder: TurnFinder; authors: LineAuthors };

/** Turns under one heading. */
type Section = { title: string } & ({ evidence: "line"; turns: Author[] } | { evidence: "time"; turns: Exchange[] });
type Answer = { sections: Section[]; commit?: Commit | undefined; hint?: string | undefined };

export async function why(reader: Reader, typed: string | undefined, options: WhyOptions): Promise<void> {
  const { commit: revision = "", limit, tz } = options;
  if (Boolean(typed) === Boolean(revision)) throw new Error("Give either PATH, PATH:LINE or --commit REV.");
  const place = typed ? parsePlace(typed) : null;
  const checkout = await checkoutAt(place ? dirname(place.file) : process.cwd());
  const context: Context = {
    reader,
    checkout,
    authors: new LineAuthors(reader, checkout),
    questions: new Questions(checkout.history, checkout.hasCommits, tz),
    // One more than is shown tells whether there are more.
    finder: new TurnFinder(reader, checkout, limit + 1),
  };
  const { sections, commit, hint } = await (place === null
    ? aboutCommit(context, revision)
    : place.line === null
      ? aboutFile(context, place.file)
      : aboutLine(context, place.file, place.line));

  const found = sections.flatMap((section) => section.turns.map((turn) => ({ turn, section })));
  const shown = found.slice(0, limit);
  const whole = await mapConcurrently(shown, async ({ turn, section }) => ({
    ...("response" in turn ? turn : await reader.exchange(turn.id)),
    evidence: section.evidence,
  }));
  const exchanges = await withAskedBefore(reader, whole);
  const evidence = exchanges[0]?.evidence ?? null;
  const coverage = { turns: exchanges, lacksSome: evidence !== "line", isPartial: context.authors.isPartial };
  const notes = [
    found.length > limit && `These are the latest ${limit}. --limit shows more.`,
    hint,
    ...(await caveatsOf(reader, checkout, coverage)),
    evidence === "line" && BY_LINE,
    exchanges.at(-1)?.evidence !== "line" && BY_TIME,
  ].filter((note) => typeof note === "string");
  if (options.json) return printJson({ exchanges, evidence, commit: commit?.id ?? null, notes });
  for (const section of sections) {
    const own = exchanges.filter((_, index) => shown[index]?.section === section);
    if (own.length === 0 && exchanges.length > 0) continue;
    console.log(`${oneLine(section.title, 2000)}:\n`);
    if (own.length === 0) console.log("None was found.\n");
    printTurns(reader, own, tz);
  }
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

async function aboutFile({ checkout, questions, finder }: Context, file: string): Promise<Answer> {
  const path = pathIn(checkout, file);
  const question = await questions.aboutFile(path);
  const isKnown = fs.existsSync(file) || question.lastCommit;
  const title = isKnown ? question.title : `${path} is neither here nor in this branch's history. Turns that edited it`;
  return { sections: [{ title, evidence: "time", turns: await finder.find(question) }] };
}

async function aboutLine(
  { checkout, questions, finder, authors }: Context,
  file: string,
  line: number,
): Promise<Answer> {
  if (!fs.existsSync(file)) {
    throw new Error(`${oneLine(file)} does not exist. Without a line, it shows a deleted file's turns too.`);
  }
  const [path, text] = [pathIn(checkout, file), readCode(file)];
  const count = text.split("\n").length;
  if (line < 1 || line > count) throw new Error(`${oneLine(path)} has ${counted(count, "line")}, and no line ${line}.`);
  const { lines, blamed, claims, isIgnored } = await authors.ofFile(path, text, line);
  const origin = byLine(blamed)[line - 1];
  const earlier = await authors.beforeMoves(path, lines, origin ? [origin] : []);
  // Git also takes a common line for a copy of any other like it.
  const move = earlier.moves.find(({ from, to }) => {
    const characters = lines.slice(from - 1, to).reduce((sum, one) => sum + one.characters, 0);
    return from <= line && line <= to && characters >= SHORTEST_MOVED_CHARACTERS;
  });
  const question = await questions.aboutLine(path, line, origin, move);
  const { subject, commit } = question;

  const [claim, first] = [claims[line - 1], move && earlier.claims[line - 1]];
  if (claim) {
    const where = claim.path === path ? "" : `, in ${claim.path}`;
    const sections: Section[] = [
      { title: `${subject}. This turn wrote it${where}`, evidence: "line", turns: [claim.author] },
    ];
    if (first && first.author.id !== claim.author.id) {
      const title = `It was moved or copied from ${first.path}, where this turn wrote it`;
      sections.push({ title, evidence: "line", turns: [first.author] });
    }
    return { sections, commit };
  }
  const section = await byTime(finder, question);
  const hint = isIgnored
    ? IGNORED_FILE
    : `No fingerprint matches the line.${section.turns.length === 0 && commit ? " Without a line, it shows every turn that edited the file." : ""}`;
  return { sections: [section], commit, hint };
}

async function byTime(finder: TurnFinder, question: Question): Promise<Section> {
  const turns = await finder.find(question);
  const other = turns.length === 0 && question.otherwise ? await byTime(finder, question.otherwise) : null;
  return other?.turns.length ? other : { title: question.title, evidence: "time", turns };
}

async function aboutCommit({ checkout, questions, finder, authors }: Context, revision: string): Promise<Answer> {
  const question = await questions.aboutCommit(revision);
  const { commit, subject, title } = question;
  const parent = commit.parents[0] ? await checkout.history.commit(commit.parents[0]) : null;
  const writers = authorsOf((await authors.ofChanges(parent, commit)).flatMap(({ claims }) => claims)).reverse();
  const isOnBranch = await branchTest(checkout, commit, writers);
  // Leave out a turn that has fingerprints and no matching line: its work is not in this commit. Keep it if a later
  // turn of its conversation did write lines, since that may have replaced them.
  const others = await finder.find(question, (turn) => {
    if (writers.some(({ id }) => id === turn.id)) return false;
    const isAlongside = writers.some(
      (one) =>
        one.conversation_id !== null && one.conversation_id === turn.conversation_id && one.branch === turn.branch,
    );
    return isAlongside || (!authors.compared.has(turn.id) && isOnBranch(turn.branch));
  });
  if (writers.length === 0) return { sections: [{ title, evidence: "time", turns: others }], commit };
  const sections: Section[] = [
    { title: `${subject}. Turns that wrote its lines`, evidence: "line", turns: writers },
    { title: "Turns that edited the same files at that time", evidence: "time", turns: others },
  ];
  return { sections, commit };
}

/**
 * Whether a turn that ended on a branch can have served a commit. Work often begins before its branch is made, so only
 * for a merge is a branch ruled out: one that is still not merged, or one that is gone and is not what the merge's
 * subject names.
 */
async function branchTest(
  { history }: Checkout,
  commit: Commit,
  writers: Author[],
): Promise<(branch: string | null) => boolean> {
  const merged = commit.parents[1];
  if (!merged) return () => true;
  const [within, beyond, after] = await Promise.all([
    history.branches(`--merged=${commit.id}`),
    history.branches(`--no-merged=${commit.id}`),
    history.branches(`--contains=${merged}`),
  ]);
  const named = /^Merge (?:pull request #\d+ from [^/\s]+\/(\S+)|branch '([^']+)')/
    .exec(commit.subject)
    ?.slice(1)
    .join("");
  return (branch) => {
    if (branch === null || branch === named || writers.some((one) => one.branch === branch)) return true;
    return within.has(branch) || after.has(branch) || (!beyond.has(branch) && named === undefined);
  };
}
