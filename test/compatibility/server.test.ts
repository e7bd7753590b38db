// What each release stored must open whole. A failure here is fixed in the product or by a migration, never in a fixture.
import { hash } from "node:crypto";
import { cpSync, readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { readIfPossible } from "../../hook/system/disk/files.ts";
import { fingerprintLines } from "../../schema/lines/fingerprint.ts";
import { Server, scratchDir, startWorker } from "../support/server.ts";
import { turn } from "../support/turn.ts";
import { RELEASES } from "./releases.ts";

const SETTINGS = { TURNLOG_AUDIT_DAYS: "36500", TURNLOG_ADMINS: "boss@example.com" };

/** Prices change, a person's tokens expire, and without a provider nobody reads by a role. */
const lasting = (key, value) =>
  ["cost_usd", "last_used_at", "read_all"].includes(key) || (key === "tokens" && typeof value === "number")
    ? undefined
    : value;

describe.each(RELEASES)("from $name", ({ name, path, read }) => {
  const { token, events, exchange, answers, code } = JSON.parse(read("expected.json"), lasting);
  let server = null;
  beforeAll(async () => {
    const stateDir = scratchDir();
    cpSync(path("state"), stateDir, { recursive: true });
    server = await Server.start(SETTINGS, { stateDir });
  });
  afterAll(() => server?.stop());

  it("the database keeps its exchanges, index, totals and erasures", async () => {
    for (const q of ["invoice", "连接", "resume"])
      expect(await server.list({ q, user: exchange.user }), q).toMatchObject([exchange]);
    expect((await server.get("/v1/stats?since=2026-01-01&until=2026-01-01")).groups).toMatchObject([
      { exchanges: 1, input_tokens: 900 },
    ]);
    expect(new Set(await server.as(token).sendAll(events))).toEqual(new Set(["duplicate"]));
    expect(await server.sendAll([turn({ generation_id: "erased" }).prompt()])).toEqual(["erased"]);
  });

  it("a search comes to find a turn by its delegation", async () => {
    await vi.waitFor(
      async () => expect(await server.list({ q: '"map the module"' })).toMatchObject([{ id: exchange.id }]),
      30_000,
    );
  });

  it("a stored and a pending turn stay their owner's", async () => {
    const before = await server.list({ status: "all" });
    expect(new Set(before.map(({ user }) => user))).toEqual(
      new Set([exchange.user, ...(answers ? ["ann@example.com"] : [])]),
    );
    for (const other of [await server.mint("ingest", "other@example.com"), await server.mint("ingest")]) {
      for (const generation_id of ["stored", "pending"])
        expect((await other.send(turn({ generation_id }).response("Forged."))).json.code).toBe("foreign_turn");
      await server.must("DELETE", `/v1/tokens/${other.tokenId}`);
    }
    expect(await server.list({ status: "all" })).toEqual(expect.arrayContaining(before));
  });

  it("no export has the digest that was taken of a text before it was masked", async () => {
    const unmasked = hash("sha256", events[0].prompt).slice(0, 32);
    expect(read("export.ndjson").includes(unmasked)).toBe(["v1", "v2"].includes(name));
    expect((await server.exportPages("?full=true")).join("")).not.toContain(unmasked);
  });

  it.runIf(answers)("transcripts' details, people, laptops and the audit are all there", async () => {
    for (const [question, answer] of Object.entries(answers))
      expect(await server.get(question), question).toMatchObject(answer);
  });

  it.runIf(code)("fingerprints lead from the same code to its turn", async () => {
    const lines = fingerprintLines(code, []).map(({ fingerprint, characters }) => [fingerprint, characters, null]);
    const question = { repos: ["git.example.com/acme/shop"], files: [{ paths: ["cart.ts"], lines }] };
    expect(await server.must("POST", "/v1/lines", question)).toMatchObject({
      matches: [{ from: 1, to: 3 }],
      exchanges: [{ prompt: "Why is the discount off?" }],
    });
  });

  it("the totals add up to the exchanges, and come to know their branches", async () => {
    const sum = (items, read) => items.reduce((total, item) => total + (read(item) ?? 0), 0);
    await vi.waitFor(async () => {
      const exchanges = await server.list({ status: "all" });
      expect(sum(exchanges, ({ cost_usd }) => cost_usd)).toBeGreaterThan(0);
      for (const name of ["user", "model", "branch"]) {
        const { groups } = await server.get(`/v1/stats?group_by=${name}`);
        const expected = [...Map.groupBy(exchanges, (one) => one[name])].map(([key, some]) => [
          key,
          [
            some.length,
            sum(some, ({ usage }) => usage?.input_tokens),
            expect.closeTo(
              sum(some, ({ cost_usd }) => cost_usd),
              7,
            ),
          ],
        ]);
        const found = groups.map((group) => [group.key, [group.exchanges, group.input_tokens, group.cost_usd ?? 0]]);
        expect(new Map(found), name).toEqual(new Map(expected));
      }
    }, 30_000);
  });

  it.runIf(answers)("a backup restores them, with the tokens and the erasures", async () => {
    const empty = await startWorker(SETTINGS);
    onTestFinished(() => empty.stop());
    await empty.must("POST", "/v1/import", read("backup.ndjson"));
    for (const [question, answer] of Object.entries(answers))
      expect(await empty.get(question), question).toMatchObject(answer);
    expect(await empty.as(token).sendAll([turn({ generation_id: "erased" }).prompt()])).toEqual(["erased"]);
  });

  it("a token works, a pending turn pairs, and a held delegation is stored", async () => {
    expect(
      await server.as(token).sendAll([turn({ generation_id: "pending", conversation_id: "chat" }).response()]),
    ).toEqual(["paired"]);
    expect(await server.stored("pending")).toMatchObject({
      prompt: "Still waiting.",
      files_edited: ["/c.ts"],
      started_at: "2026-01-02T10:00:00.000Z",
    });
    await vi.waitFor(
      async () => expect((await server.get("/v1/conversations/chat")).delegations).toHaveLength(2),
      60_000,
    );
  });

  it("erased text leaves the files, the emptied database's at once and the rest by the next start", async () => {
    const filesWith = (word) =>
      readdirSync(server.stateDir, { recursive: true, withFileTypes: true })
        .filter((entry) => entry.isFile() && readIfPossible(join(entry.parentPath, entry.name))?.includes(word))
        .map(({ parentPath }) => basename(parentPath));
    await server.kill();
    expect(filesWith("invoicetotal")).toContain("turnlog-Volume");
    expect([...filesWith("invoicetotal"), ...filesWith("Second.")]).not.toContain("miniflare-D1DatabaseObject");
    await server.up();
    await server.must("DELETE", `/v1/exchanges/${exchange.id}`);
    await server.kill();
    await server.up();
    expect([...filesWith("invoicetotal"), ...filesWith("fetchInvoiceTotal")]).toEqual([]);
    expect(await server.stored("pending")).toMatchObject({ status: "complete" });
  });

  it("an export imports with its merging data", async () => {
    const empty = await startWorker();
    onTestFinished(() => empty.stop());
    expect(await empty.must("POST", "/v1/import", read("export.ndjson"))).toMatchObject({ imported: 3 });
    const owner = await empty.mint("ingest", exchange.user);
    expect(new Set(await owner.sendAll(events))).toEqual(new Set(["duplicate"]));
    expect(await empty.list()).toMatchObject([exchange]);
  });
});
