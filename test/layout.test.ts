// Which folder may import which. CONTRIBUTING.md gives the reasons.
import { readdirSync, readFileSync } from "node:fs";
import { join, posix, sep } from "node:path";
import { expect, it } from "vitest";
import { ROOT } from "./support/server.ts";

const MAY_IMPORT = {
  schema: ["schema", "package.json"],
  worker: ["worker", "schema", "dist"],
  hook: ["hook", "schema"],
  cli: ["cli", "hook", "schema", "dist"],
};

/** From the top. A part imports only from itself and from lower rows. */
const LAYERS = {
  worker: [
    ["index.ts"],
    ["http"],
    ["bindings.ts"],
    ["turn", "auth"],
    ["health", "forward"],
    ["store"],
    ["settings.ts", "timing.ts", "log.ts"],
    ["core", "viewer", "embedded.d.ts"],
  ],
  hook: [["capture"], ["send"], ["loops"], ["sync"], ["spool"], ["agents"], ["system"]],
};

const sources = Object.keys(MAY_IMPORT).flatMap((folder) =>
  readdirSync(join(ROOT, folder), { recursive: true })
    .filter((path) => /\.(tsx?|mjs)$/.test(path))
    .map((path) => ({
      path: [folder, ...path.split(sep)].join("/"),
      text: readFileSync(join(ROOT, folder, path), "utf8"),
    })),
);

/** `to` is a path from the root, or else `library` is a package's name. Imports of types count too. */
const imports = sources.flatMap(({ path, text }) =>
  [...text.matchAll(/\b(?:from|import)\s*\(?"([^"\s]+)"/g)].map(([, name]) =>
    name.startsWith(".") ? { from: path, to: posix.join(posix.dirname(path), name) } : { from: path, library: name },
  ),
);
const importsOf = (folder) => imports.filter(({ from }) => from.startsWith(`${folder}/`));

it.each(Object.entries(MAY_IMPORT))("%s imports only from %s", (folder, allowed) => {
  const isAllowed = ({ to, library }) =>
    to ? allowed.includes(to.split("/")[0]) : folder !== "schema" || ["zod", "node:buffer"].includes(library);
  expect(importsOf(folder).length).toBeGreaterThan(10);
  expect(importsOf(folder).filter((found) => !isAllowed(found))).toEqual([]);
});

it.each(Object.entries(LAYERS))("lets the parts of %s import only downward", (folder, layers) => {
  const partOf = (path) => path.split("/")[1];
  const layerOf = (path) => layers.findIndex((parts) => parts.includes(partOf(path)));
  expect(sources.filter(({ path }) => path.startsWith(`${folder}/`) && layerOf(path) === -1)).toEqual([]);
  const crossing = importsOf(folder).filter(
    ({ from, to }) => to?.startsWith(`${folder}/`) && partOf(from) !== partOf(to),
  );
  expect(crossing.filter(({ from, to }) => layerOf(from) >= layerOf(to))).toEqual([]);
  expect(crossing.filter(({ to }) => /^worker\/viewer\/.*\.tsx?$/.test(to))).toEqual([]);
});

it("lets nothing but the list of agents import from an agent's folder", () => {
  const agentOf = (path) => /^hook\/agents\/(?!kit\/)([^/]+)\//.exec(path)?.[1];
  const entering = imports.filter(({ from, to }) => to && agentOf(to) && agentOf(to) !== agentOf(from));
  expect(new Set(entering.map(({ from }) => from))).toEqual(new Set(["hook/agents/index.ts"]));
});

it("has no import cycle", () => {
  const importsByFile = Map.groupBy(imports, ({ from }) => from);
  const acyclic = new Set();
  const visit = (path, trail) => {
    expect(trail, "a cycle").not.toContain(path);
    if (acyclic.has(path)) return;
    for (const { to } of importsByFile.get(path) ?? []) if (to) visit(to, [...trail, path]);
    acyclic.add(path);
  };
  for (const { path } of sources) visit(path, []);
});

it("keeps I/O out of the Worker's core", () => {
  const libraries = importsOf("worker/core").flatMap(({ library }) => library ?? []);
  expect(libraries.filter((name) => /^(cloudflare:|hono|@hono|node:(fs|net|http))/.test(name))).toEqual([]);
  expect(
    sources.flatMap(({ path, text }) =>
      path.startsWith("worker/core/") && /\basync (function|\()|\bconsole\.error\(/.test(text) ? path : [],
    ),
  ).toEqual([]);
});

it("keeps SQL, the volumes and the directory behind the store's interface", () => {
  const querying = sources.filter(
    ({ path, text }) => path.startsWith("worker/") && /\.sql\.|\bD1Database\b|\bSELECT\b/.test(text),
  );
  expect(new Set(querying.map(({ path }) => path.split("/")[1]))).toEqual(new Set(["store"]));
  const outside = importsOf("worker").filter(({ from }) => !/^worker\/(store\/|index\.ts)/.test(from));
  const used = outside.flatMap(({ to }) => (to?.startsWith("worker/store/") ? to : []));
  expect(new Set(used)).toEqual(new Set(["worker/store/open.ts", "worker/store/store.ts"]));
});
