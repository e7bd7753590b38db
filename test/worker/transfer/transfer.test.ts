import { describe, expect, it, vi } from "vitest";
import { turn, usage } from "../../support/turn.ts";
import { admin, ago, callsOf, DAY, emptyStore, HOUR, holdNextWrite, importLines, settle } from "../harness.ts";

const SECRET = `ghp_${"a1".repeat(18)}`;
const parse = (pages) =>
  pages
    .join("")
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
const line = (id, more = {}) => ({
  generation_id: id,
  prompt: "q",
  response: "a",
  started_at: "2026-01-01T00:00:00Z",
  ...more,
});

/** A turn with something in every field, and the events that made it. */
async function richTurn() {
  const t = turn();
  const events = [
    t.prompt(`Use ${SECRET}\r\n\u2028`, { attachments: [{ type: "file", file_path: "/a" }], mood: { deep: [1] } }),
    t.edit("/b.ts"),
    t.event("postToolUse", { tool_name: "Grep", duration: 1.5 }),
    t.response("one", usage(1, 1)),
    t.response("two", usage(9, 9)),
    t.stop("completed", { loop_count: 1 }),
    t.delegation({ summary: SECRET, modified_files: ["/b.ts"] }),
    t.event("turnlogLoopDecision", { rule: "until", action: "end", reason: "promise_made", detail: "Done." }),
  ];
  for (const [index, event] of events.entries()) await admin.sendAll([event], { at: ago(HOUR - index * 1000) });
  await settle(t);
  return { t, events };
}

describe("a round trip", () => {
  it("loses nothing, page by page and twice over, and a replay is still known", async () => {
    const { events } = await richTurn();
    await richTurn();
    const pages = await admin.exportPages("?limit=3");
    expect(pages.map((page) => parse([page]).length)).toEqual([3, 3]);
    emptyStore();
    for (const counted of ["imported", "unchanged"]) {
      for (const page of pages) expect(await admin.must("POST", "/v1/import", page)).toMatchObject({ [counted]: 3 });
    }
    expect(parse(await admin.exportPages("?limit=1"))).toEqual(parse(pages));
    expect(new Set(await admin.sendAll(events))).toEqual(new Set(["duplicate"]));
  });

  it("shows the same exchange without merging data, which a read token does not get", async () => {
    const { t, events } = await richTurn();
    const before = await admin.stored(t.id);
    const pages = await (await admin.mint("read")).exportPages();
    expect(parse(pages)[0]).toEqual(before);
    emptyStore();
    await admin.must("POST", "/v1/import", pages[0]);
    expect(await admin.stored(t.id)).toEqual(before);
    await admin.sendAll(events);
    expect(await admin.stored(t.id)).toMatchObject({ prompt: before.prompt, response: "one\n\ntwo" });
  });

  it("takes the list's filters, and leaves notes out where one cannot apply to them", async () => {
    const [{ t }] = [await richTurn(), await richTurn()];
    const types = async (query) =>
      parse(await admin.exportPages(query))
        .map(({ type = "exchange" }) => type[2])
        .join("");
    expect([
      await types(`?conversation_id=${t.conversation}`),
      await types("?q=two"),
      await types("?agent=codex"),
    ]).toEqual(["clc", "cc", ""]);
  });
});

describe("an import", () => {
  it("merges two servers' halves of one turn", async () => {
    const t = turn();
    await admin.sendAll([t.prompt("here"), t.response("first")], { at: ago(HOUR) });
    const [page] = await admin.exportPages();
    await settle(t);
    emptyStore();
    await admin.sendAll([t.prompt("here"), t.response("second")]);
    await admin.must("POST", "/v1/import", page);
    await admin.sendAll([t.stop()]);
    expect(await admin.stored(t.id)).toMatchObject({
      prompt: "here",
      response: "first\n\nsecond",
      stop_status: "completed",
    });
  });

  it("fills only what the store lacks from a line without merging data", async () => {
    const t = turn({ model: "" });
    await admin.sendAll([t.prompt("mine", { mood: "calm" }), t.stop("aborted"), t.edit("/mine")]);
    await settle(t);
    const theirs = {
      prompt: "theirs",
      model: "filled",
      stop_status: "completed",
      files_edited: ["/theirs"],
      extra: { mood: 1, more: 2 },
    };
    expect(await importLines([line(t.id, { ...theirs, user: "other" })])).toMatchObject({ imported: 0, unchanged: 1 });
    await importLines([line(t.id, { ...theirs, id: "0".repeat(32), usage: usage(3, 3) })]);
    const kept = { prompt: "mine", user: "dev@example.com", stop_status: "aborted", files_edited: ["/mine"] };
    expect(await admin.stored(t.id)).toMatchObject({
      ...kept,
      response: "a",
      model: "filled",
      usage: usage(3, 3),
      extra: { mood: "calm", more: 2 },
    });
  });

  it("takes a project and a duration as given, and the counters of a response that the line lacked", async () => {
    const t = turn();
    await importLines([line(t.id, { agent: null, project: "web", duration_ms: 4200 })]);
    expect(await admin.stored(t.id)).toMatchObject({ agent: "cursor", project: "web", duration_ms: 4200 });
    await admin.sendAll([t.response("a", usage(3, 3))]);
    expect(await admin.stored(t.id)).toMatchObject({ response: "a", usage: usage(3, 3) });
  });

  it("gives a pending turn a row that its stop then finds", async () => {
    const t = turn();
    await admin.sendAll([t.prompt()]);
    await importLines([line(t.id, { prompt: null })]);
    expect(await admin.sendAll([t.stop()])).toEqual(["paired"]);
    expect(await admin.stored(t.id)).toMatchObject({ status: "complete", stop_status: "completed" });
  });

  it("believes what an edited line shows, masks it, and works out its id again", async () => {
    await richTurn();
    const [exported] = parse(await admin.exportPages());
    await importLines([{ ...exported, generation_id: "copy", user: "Other", response: `edited ${SECRET}` }]);
    const copy = await admin.stored("copy");
    expect([copy.user, copy.response, copy.id === exported.id]).toEqual(["other", "edited [REDACTED:key]", false]);
  });

  it("merges with a row that is written while it is on its way", async () => {
    const t = turn();
    const gate = holdNextWrite();
    const importing = importLines([line(t.id, { files_edited: ["/imported"] })]);
    await vi.waitUntil(() => gate.isReached, 10_000);
    await admin.sendAll(t.pair("live", "live"));
    gate.release();
    await importing;
    expect(await admin.list({ q: "live" })).toMatchObject([{ prompt: "live", files_edited: ["/imported"] }]);
  });

  it("reads marks, CRLF, blank lines and UTF-16", async () => {
    const text = `\uFEFF${JSON.stringify(line("1"))}\r\n\r\n \r\n\uFEFF${JSON.stringify(line(2))}`;
    expect(await admin.must("POST", "/v1/import", text)).toMatchObject({ imported: 2 });
    expect(await admin.must("POST", "/v1/import", Buffer.from(text, "utf16le"))).toMatchObject({ unchanged: 2 });
  });

  it.each([
    ["{", "invalid_json", "JSON"],
    [line(""), "invalid_field", "generation_id"],
    [line("g", { prompt: " ", response: null }), "invalid_field", "prompt"],
    [line("g", { started_at: "03/04/2026" }), "invalid_field", "started_at"],
    [line("g", { started_at: null }), "invalid_field", "started_at"],
    [{ type: "bookmark" }, "invalid_field", "type"],
  ])("names the line of %j, and writes nothing", async (bad, code, named) => {
    const body = `${JSON.stringify(line("good"))}\n\n${typeof bad === "string" ? bad : JSON.stringify(bad)}\n`;
    expect((await admin.call("POST", "/v1/import", body)).json).toMatchObject({
      code,
      detail: expect.stringMatching(`^Line 3: .*${named}`),
    });
    expect(await admin.list()).toEqual([]);
  });

  it("takes 200 lines in a few calls, and refuses more", async () => {
    const lines = Array.from({ length: 201 }, (_, index) => line(`g${index}`, { started_at: ago(DAY) }));
    expect((await callsOf(() => importLines(lines.slice(1)))).length).toBeLessThanOrEqual(3);
    expect((await callsOf(() => admin.get("/v1/export"))).length).toBeLessThanOrEqual(5);
    await expect(importLines(lines)).rejects.toThrow("too_large");
  });
});
