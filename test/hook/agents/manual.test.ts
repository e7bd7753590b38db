import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { AGENTS } from "../../../hook/agents/index.ts";
import { onlyMarks, tableOf } from "../../../schema/agents/index.ts";
import { ROOT } from "../../support/server.ts";

/** The cells of the first table after a heading, without its header. */
function rowsAfter(page, heading) {
  const text = readFileSync(join(ROOT, "docs", page), "utf8");
  const lines = /(^\|.*\n)+/m
    .exec(text.slice(text.indexOf(heading)))[0]
    .trim()
    .split("\n");
  return lines.slice(2).map((line) =>
    line
      .split("|")
      .slice(1, -1)
      .map((cell) => cell.trim().replaceAll("`", "")),
  );
}

it("has the manual say what each agent can do", () => {
  const expected = AGENTS.map(({ title, name, folder, capture, history, loops }) => [
    title,
    name,
    `~/${folder.path}/${capture.file}`,
    folder.variable ?? folder.parentVariable ?? folder.homeVariable ?? "",
    onlyMarks(name) ? "Required" : history ? "Yes" : "No",
    loops ? "Yes" : "No",
    tableOf(name).resumeCommand ?? "",
  ]);
  expect(rowsAfter("agents.md", "# Agents").map((cells) => cells.slice(0, -1))).toEqual(expected);
  expect(rowsAfter("loops.md", "## Rules by agent").map(([title]) => title)).toEqual(
    AGENTS.flatMap(({ title, loops }) => (loops ? title : [])),
  );
});
