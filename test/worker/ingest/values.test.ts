import { beforeEach, expect, it } from "vitest";
import { LIMITS } from "../../../schema/limits.ts";
import { turn } from "../../support/turn.ts";
import { admin } from "../harness.ts";
import { configureSignIn, signIn } from "../people/sessions.ts";

beforeEach(configureSignIn);

const fields = (count) => `{${Array.from({ length: count }, (_, index) => `"${index}":1`)}}`;
const refusal = (limit) => ({ status: 413, code: "too_large", detail: expect.stringContaining(`${limit} fields`) });

it.each([
  "POST /v1/events",
  "POST /v1/events/batch",
  "POST /v1/backfill",
  "POST /v1/tokens",
  "PUT /v1/people/a@example.com",
  "POST /mcp",
  "POST /auth/device",
  "POST /v1/enrolments/a",
])("%s refuses too many values before parsing them", async (route) => {
  const [method, path] = route.split(" ");
  // Not closed, so parsing it would be another error.
  const body = `{"a":[${"{},".repeat(LIMITS.jsonValues / 2)}`;
  expect((await (await signIn("admin")).call(method, path, body)).json).toMatchObject(refusal(LIMITS.jsonValues));
});

it("refuses an event of 400,000 fields, and counts no comma in a text", async () => {
  expect((await admin.send(fields(400_000))).json).toMatchObject(refusal(LIMITS.jsonValues));
  expect(await admin.sendAll([turn().prompt('{"[,'.repeat(LIMITS.jsonValues))])).toEqual(["pending"]);
});

it("limits an import by line and in all, and takes the densest exchange that an export can hold", async () => {
  const importing = async (body) => (await admin.call("POST", "/v1/import", body)).json;
  const { line, all } = LIMITS.importValues;
  expect(await importing(fields(400_000))).toMatchObject(refusal(line));
  expect(await importing(`{"a":[${"0,".repeat(line - 10)}0]}\n`.repeat(4))).toMatchObject(refusal(all));
  const t = turn();
  const zeros = Array(LIMITS.metadataBytes / 4 - 1000).fill(0);
  await admin.sendAll([t.prompt("q", { first: zeros }), t.response("a", { second: zeros })]);
  const [page] = await admin.exportPages();
  expect([page.split(",").length > LIMITS.jsonValues, await importing(page)]).toMatchObject([true, { unchanged: 1 }]);
});

it("names the first of an imported line's many bad list items, and passes over such merging data", async () => {
  const line = { generation_id: "g", prompt: "q", started_at: "2026-01-01T00:00:00Z" };
  const bad = Array(LIMITS.importValues.line - 1000).fill(0);
  expect((await admin.call("POST", "/v1/import", { ...line, files_edited: ["/a", ...bad] })).json).toMatchObject({
    status: 422,
    detail: expect.stringContaining("Line 1: files_edited.1: "),
  });
  expect(await admin.must("POST", "/v1/import", { ...line, merge: { prompts: bad } })).toMatchObject({ imported: 1 });
});
