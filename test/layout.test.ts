// Which folder may import which. CONTRIBUTING.md gives the reasons.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { expect, it } from "vitest";
import { ROOT } from "./support/server.ts";

const MAY_IMPORT = {
  schema: ["schema", "package.json"],
  worker: ["worker", "schema", "dist"],
  hook: ["hook", "schema", "dist"],
  cli: ["cli", "hook", "schema"],
};

function sourcesOf(folder) {
  const paths = readdirSync(join(ROOT, folder), { recursive: true }).filter((path) => /\.(tsx?|mjs)$/.test(path));
  return paths.map((path) => ({ path: join(folder, path), text: readFileSync(join(ROOT, folder, path), "utf8") }));
}

it.each(Object.entries(MAY_IMPORT))("%s imports only from %s", (folder, allowed) => {
  const imports = sourcesOf(folder).flatMap(({ path, text }) =>
    [...text.matchAll(/\b(?:from|import)\s*\(?"([^"]+)"/g)].map(([, name]) => ({ path, name })),
  );
  const isAllowed = ({ path, name }) =>
    name.startsWith(".")
      ? allowed.includes(relative(ROOT, join(ROOT, dirname(path), name)).split(sep)[0])
      : folder !== "schema" || name === "zod";
  expect(imports.length).toBeGreaterThan(10);
  expect(imports.filter((found) => !isAllowed(found))).toEqual([]);
});

it("keeps the Worker's SQL in worker/store", () => {
  const querying = sourcesOf("worker").filter(({ text }) => /\.prepare\(|\browsOf[(<]/.test(text));
  expect(new Set(querying.map(({ path }) => dirname(path)))).toEqual(new Set([join("worker", "store")]));
});
