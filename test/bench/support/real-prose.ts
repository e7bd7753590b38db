import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../../support/server.ts";

const DOCUMENTED_TYPES = ["@types/node", "playwright-core/types", "@cloudflare/workers-types/experimental"];

/** Technical prose with code in it, as people wrote it: the installed packages' Markdown and doc comments, each paragraph once. */
export function realProse() {
  const read = (pattern) =>
    globSync(join(ROOT, "node_modules", pattern))
      .sort()
      .map((path) => readFileSync(path, "utf8"));
  const comments = DOCUMENTED_TYPES.flatMap((folder) => read(`${folder}/**/*.d.ts`))
    .flatMap((source) => source.match(/(?<=\/\*\*).*?(?=\*\/)/gs) ?? [])
    .map((comment) => comment.replace(/^[ \t]*\* ?/gm, ""));
  const paragraphs = [...read("**/*.md"), ...comments].flatMap((text) => text.split(/\n\s*\n/));
  return [...new Set(paragraphs.map((paragraph) => paragraph.trim()))].join("\n\n");
}
