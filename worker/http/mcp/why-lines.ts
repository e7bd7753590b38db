// The tool `why_lines`. An agent cannot run `turnlog blame`, so it sends the lines' text. That is fingerprinted here,
// and not kept.

import * as z from "zod";
import type { AskedLine, Author } from "../../../schema/api/lines.ts";
import { attachedWithoutText } from "../../../schema/attached.ts";
import { LIMITS } from "../../../schema/limits.ts";
import { askedBefore, LOOKED_BACK, needsContext } from "../../../schema/lines/asked-before.ts";
import { fingerprintLines, secretRules } from "../../../schema/lines/fingerprint.ts";
import { headCharacters } from "../../../schema/measure.ts";
import { Problem } from "../../../schema/problem.ts";
import { UTC } from "../../core/text/zone.ts";
import { dimensionFilters, nameParameter, timeRange } from "../parameters.ts";
import type { Reader } from "../reader.ts";

const MOST_CHARACTERS = 200_000;
const MOST_TURNS = 10;
const MOST_RANGES = 30;
const QUOTED_CHARACTERS = 600;

export const whyLinesInput = z.strictObject({
  path: nameParameter.describe("From the repository's root, such as src/cart.ts"),
  text: z
    .string()
    .max(MOST_CHARACTERS)
    .describe("Whole lines as they stand in the file, without line numbers. Include a few around those in question"),
  first_line: z.int().min(1).default(1).describe("The number of the first of them"),
  repo: dimensionFilters.repo.describe("What `git remote get-url origin` prints. Without it, every repository counts"),
  project: dimensionFilters.project,
  until: timeRange.until.describe("When they were committed, if known: no later turn can have written them"),
});

export async function whyLines(reader: Reader, input: z.infer<typeof whyLinesInput>): Promise<object> {
  const { path, text, first_line, repo, project, until } = input;
  const time = until?.(UTC) ?? null;
  const lines = fingerprintLines(text, secretRules([])).map(
    (line): AskedLine => [line.fingerprint, line.characters, time],
  );
  if (lines.length > LIMITS.askedLines.lines) {
    throw new Problem("invalid_parameter", `text: must have at most ${LIMITS.askedLines.lines} lines.`);
  }
  const ask = (paths: string[]): ReturnType<Reader["lines"]> =>
    reader.lines({ repos: repo ? [repo] : [], project, files: [{ paths, lines }] });
  const inFile = await ask([path]);
  // The code may have been moved here from another file.
  const { matches, exchanges } = inFile.matches.length > 0 ? inFile : await ask([]);
  const written = exchanges
    .map((author) => ({ author, own: matches.filter(({ exchange_id }) => exchange_id === author.id) }))
    .map((one) => ({ ...one, count: one.own.reduce((sum, { from, to }) => sum + to - from + 1, 0) }))
    .sort((a, b) => b.count - a.count);
  const results = written.slice(0, MOST_TURNS).map(async ({ author, own }) => {
    const { id, conversation_id, started_at, user, agent, model, branch, origin } = author;
    return {
      lines: own.slice(0, MOST_RANGES).map(({ from, to }) => [from + first_line - 1, to + first_line - 1]),
      written_in: own[0]?.path,
      id,
      conversation_id,
      started_at,
      user,
      agent,
      model,
      repo: author.repo,
      branch,
      origin,
      asked_before: needsContext(author) ? await contextOf(reader, author) : undefined,
      prompt: quote(author.prompt),
      attached: attachedWithoutText(author),
    };
  });
  const notes = [
    results.length > 0
      ? "Each turn's edit added these very lines, white space aside. `lines` are ranges, with both ends included."
      : "No turn matches. Give more of the lines around them, or try why_file.",
    written.length > MOST_TURNS && `These are the ${MOST_TURNS} of ${written.length} turns that wrote most.`,
    "A line without a turn may still be an agent's: short edits and those by shell commands leave no fingerprint.",
    !reader.readsAll && "You may read only your own turns and those shared with you.",
  ];
  const evidence = results.length > 0 ? "line" : null;
  return { evidence, note: notes.filter(Boolean).join(" "), results: await Promise.all(results) };
}

/** A prompt such as "yes, do it" says nothing by itself, so the turns before it are given too. */
async function contextOf(reader: Reader, author: Author): Promise<object[]> {
  const conversation_id = author.conversation_id ?? "";
  const until = (): number => Date.parse(author.started_at);
  const { found } = await reader.exchanges({ conversation_id, until, status: "all", limit: LOOKED_BACK });
  return askedBefore(
    author,
    found.map(({ exchange }) => exchange),
  ).map(({ id, prompt, response }) => ({
    id,
    prompt: quote(prompt),
    response_end: response?.slice(-QUOTED_CHARACTERS / 2).toWellFormed(),
  }));
}

function quote(text: string | null): string | null {
  return text === null || text.length <= QUOTED_CHARACTERS ? text : `${headCharacters(text, QUOTED_CHARACTERS)}…`;
}
