import fs from "node:fs";
import { dirname, resolve } from "node:path";
import { realPath } from "../../../hook/system/disk/files.ts";
import { counted, oneLine } from "../../../hook/system/wording.ts";
import type { Author } from "../../../schema/api/lines.ts";
import { caveatsOf, IGNORED_FILE, NO_MATCH_PROVES_NOTHING } from "./caveats.ts";
import { checkoutAt, pathIn, readCode } from "./checkout.ts";
import { formatCount, formatTime, heading, promptText } from "./format.ts";
import { authorsOf, LineAuthors } from "./line-authors.ts";
import type { Reader } from "./reader.ts";
import { printable, printJson, remark } from "./terminal.ts";

const ID_CHARACTERS = 8;
const NAME_CHARACTERS = 16;
const PROMPT_CHARACTERS = 28;

export type BlameOptions = { tz: string; json?: boolean };

export async function blame(reader: Reader, typed: string, { tz, json }: BlameOptions): Promise<void> {
  const file = realPath(resolve(typed));
  const stats = fs.statSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile()) {
    const advice = /:\d+$/.test(typed) ? ' For one line, use "turnlog why".' : "";
    throw new Error(`${oneLine(file)} ${stats ? "is not a file" : "does not exist"}.${advice}`);
  }
  const text = readCode(file);
  if (text.includes("\0"))
    throw new Error(`${oneLine(file)} is not text in UTF-8. "turnlog why" shows the turns that edited it.`);
  const checkout = await checkoutAt(dirname(file));
  const authors = new LineAuthors(reader, checkout);
  const { claims, isIgnored } = await authors.ofFile(pathIn(checkout, file), text);
  const lines = (stats.size === 0 ? [] : text.split("\n")).map((code, index) => ({
    code,
    author: claims[index]?.author,
  }));
  const exchanges = authorsOf(claims);
  const matched = lines.filter(({ author }) => author).length;
  const lacksSome = lines.some(({ code, author }) => !author && code.trim() !== "");
  const notes = [
    isIgnored
      ? IGNORED_FILE
      : `${formatCount(matched)} of ${counted(lines.length, "line")} match what a turn's edit added, white space aside.`,
    ...(await caveatsOf(reader, checkout, { turns: exchanges, lacksSome, isPartial: authors.isPartial })),
    ...(lacksSome ? [NO_MATCH_PROVES_NOTHING] : []),
  ];
  if (json) {
    const numbered = lines.map(({ author }, index) => ({ line: index + 1, exchange_id: author?.id ?? null }));
    return printJson({ lines: numbered, exchanges, notes });
  }
  const labels = labelsOf(exchanges, tz);
  const blank = `${"-".repeat(ID_CHARACTERS)} (`.padEnd([...labels.values()][0]?.length ?? 0);
  const rows = lines.map(({ code, author }, index) => {
    const number = String(index + 1).padStart(String(lines.length).length);
    return `${labels.get(author?.id ?? "") ?? blank} ${number}) ${printable(code.replace(/\r$/, ""))}`;
  });
  const legend = exchanges.map((author) =>
    [
      `\n${author.id.slice(0, ID_CHARACTERS)}  ${heading(author, tz)}`,
      `> ${oneLine(promptText(author), 240)}`,
      reader.link("exchanges", author.id),
    ].join("\n  "),
  );
  console.log([...rows, ...legend].join("\n"));
  remark(`\n${notes.join("\n")}`);
}

/** By the turn's id, what stands before each of its lines. All are equally wide. */
function labelsOf(authors: readonly Author[], zone: string): Map<string, string> {
  const names = authors.map(({ user, agent }) => oneLine(user?.split("@")[0] || agent, NAME_CHARACTERS));
  const prompts = authors.map((author) => oneLine(promptText(author), PROMPT_CHARACTERS));
  const [nameWidth, promptWidth] = [names, prompts].map((texts) => Math.max(...texts.map(({ length }) => length)));
  return new Map(
    authors.map(({ id, started_at }, index) => {
      const columns = [
        names[index]?.padEnd(nameWidth ?? 0),
        formatTime(started_at, zone).slice(0, 10),
        prompts[index]?.padEnd(promptWidth ?? 0),
      ];
      return [id, `${id.slice(0, ID_CHARACTERS)} (${columns.join(" ")}`];
    }),
  );
}
