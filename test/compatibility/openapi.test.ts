import { beforeAll, expect, it } from "vitest";
import { SETTING_NAMES } from "../../schema/settings.ts";
import { startWorker } from "../support/server.ts";
import { RELEASES } from "./releases.ts";

const PROSE = ["description", "summary"];

/** Each thing that a document offers, as a path: routes, parameters, statuses, fields, types and codes. */
function offers(document) {
  const walk = (node, path, isFieldList = false) => {
    if (node?.$ref) return walk(document.components.schemas[node.$ref.split("/").at(-1)], path);
    if (Array.isArray(node)) return node.flatMap((item) => walk(item, item?.in ? `${path} ${item.name}` : path));
    if (typeof node !== "object" || node === null) return [`${path} = ${node}`];
    const members = Object.entries(node).filter(([key]) => isFieldList || !PROSE.includes(key));
    return [path, ...members.flatMap(([key, value]) => walk(value, `${path} ${key}`, key === "properties"))];
  };
  return new Set(walk(document.paths, ""));
}

/** What a program written against `released` could miss, and what it would now have to send. */
function breaks(released, current) {
  const [before, now] = [offers(released), offers(current)];
  const isOfOldRoute = (offer) => before.has(offer.split(" ").slice(0, 3).join(" "));
  const demands = [...now.difference(before)].filter((offer) =>
    /(parameters \S+ required = true|requestBody.* required = )/.test(offer),
  );
  return [...before.difference(now), ...demands.filter(isOfOldRoute)];
}

let current = null;
beforeAll(async () => {
  const server = await startWorker();
  current = await server.get("/openapi.json").finally(() => server.stop());
});

it.each(RELEASES)("keeps every route, field and code of $name", ({ read }) => {
  expect(breaks(JSON.parse(read("openapi.json")), current)).toEqual([]);
});

it.each([
  ["a removed route", ({ paths }) => delete paths["/v1/stats"]],
  ["a removed parameter", ({ paths }) => paths["/v1/exchanges"].get.parameters.pop()],
  ["a removed field", ({ components }) => delete components.schemas.Delegation.properties.summary],
  ["a removed code", ({ components }) => components.schemas.Problem.properties.code.enum.pop()],
  ["a new demand", ({ paths }) => paths["/v1/stats"].get.parameters.push({ in: "query", name: "new", required: true })],
])("notices %s", (_, change) => {
  const changed = structuredClone(current);
  change(changed);
  expect(breaks(current, changed)).not.toEqual([]);
});

it("keeps the first release's settings", () => {
  const names =
    "ADMIN_TOKEN TTL_SECONDS RETENTION_DAYS STORE_LIMIT_MB REDACT_PATTERNS WEBHOOK_URL WEBHOOK_SECRET OTLP_URL OTLP_HEADERS";
  expect(SETTING_NAMES).toEqual(expect.arrayContaining(names.split(" ").map((name) => `TURNLOG_${name}`)));
});
