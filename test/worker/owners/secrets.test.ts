// No id, digest or export may confirm a guess at what was masked.

import { runDurableObjectAlarm, runInDurableObject } from "cloudflare:test";
import { createHash } from "node:crypto";
import { describe, expect, it } from "vitest";

import { exchangeIdOf } from "../../../worker/core/text/digest.ts";
import { deflate } from "../../../worker/store/volume/compression.ts";
import { turn } from "../../support/turn.ts";
import { all, at, backfill, told } from "../details/support.ts";
import { admin, emptyStore, housekeeper, query, rowsOf, volume } from "../harness.ts";

const promptWith = (password) => `Connect to postgres://app:${password}@db/shop`;
const sha = (text) => createHash("sha256").update(text).digest("hex");
/** As the laptop names a turn of a Cursor transcript. */
const plainId = (password) => `chat@${sha(promptWith(password)).slice(0, 16)}-0`;
const cursorTurn = (password) => told("cursor", plainId(password), { prompts: [promptWith(password)], ended_at: null });
const exported = async () => (await admin.exportPages()).join("");

it("exports the same bytes whatever the masked password was", async () => {
  const exports = [];
  for (const password of ["Summer2026", "Winter1999x"]) {
    emptyStore();
    const t = turn({ conversation_id: "chat" });
    const secret = promptWith(password);
    const events = [
      t.prompt(secret),
      t.event("postToolUse", { tool_name: "Shell", tool_input: { command: secret } }),
      t.delegation({ task: secret }),
      t.response(secret),
    ];
    await admin.sendAll(events, { at: at(0) });
    expect(new Set(await admin.sendAll(events, { at: at(9) }))).toEqual(new Set(["duplicate"]));
    const text = (await exported()).replaceAll(t.id, "").replaceAll(exchangeIdOf("cursor", t.id), "");
    exports.push(text.split("\n"));
  }
  expect(exports[0].join()).toContain("Shell");
  expect(exports[0]).toEqual(exports[1]);
});

describe("a back-filled Cursor turn with a secret", () => {
  const GUESSES = [plainId("Summer2026").slice(5, 21), exchangeIdOf("cursor", plainId("Summer2026"))];
  const expectNoGuess = (shown) => expect(GUESSES.filter((guess) => JSON.stringify(shown).includes(guess))).toEqual([]);

  it("has an id that no guess gives, counts once, and is told from one with another secret", async () => {
    expect([await backfill([cursorTurn("Summer2026")]), await backfill([cursorTurn("Summer2026")])]).toMatchObject([
      { new: 1 },
      { known: 1 },
    ]);
    expectNoGuess([await all(), await admin.exportPages("?full=true")]);
    expect((await admin.call("GET", `/v1/exchanges/${GUESSES[1]}`)).status).toBe(404);
    expect([
      await all({ generation_id: plainId("Summer2026") }),
      await backfill([cursorTurn("Winter1999x")]),
    ]).toMatchObject([[], { new: 1 }]);
  });

  it("counts once on another server that has imported it, and stays erased there", async () => {
    await backfill([cursorTurn("Summer2026")]);
    const before = await exported();
    await admin.must("DELETE", `/v1/exchanges/${(await all())[0].id}`);
    const after = (await admin.exportPages("?full=true")).join("");
    for (const [lines, count] of [
      [before, 1],
      [after, 0],
    ]) {
      emptyStore();
      await admin.must("POST", "/v1/import", lines);
      await backfill([cursorTurn("Summer2026")]);
      expect(await all()).toHaveLength(count);
    }
  });

  describe("that release 0.2.0 stored", () => {
    const oldDigest = sha(promptWith("Summer2026")).slice(0, 32);

    /** Stores it without its secret, which hides nothing, and then gives the row what that release would have. */
    async function storeAsBefore() {
      await backfill([
        told("cursor", plainId("Summer2026"), { prompts: [promptWith("[REDACTED:password]")], ended_at: null }),
      ]);
      const [row] = await rowsOf("exchanges");
      const ledger = JSON.parse(row.ledger);
      Object.assign(ledger.prompts[0], { digest: oldDigest, redactions: 1 });
      await query(
        volume(),
        "UPDATE exchanges SET ledger = ?, pairing = NULL, history_id = NULL, twin = NULL",
        deflate(JSON.stringify(ledger)),
      );
      expect(row.id).toBe(GUESSES[1]);
    }

    it.each([
      ["a list", all],
      ["a search", () => all({ q: "postgres" })],
      ["a conversation", () => admin.get("/v1/conversations/chat")],
      ["an export", () => admin.exportPages("?full=true")],
      ["its old link", () => admin.get(`/v1/exchanges/${GUESSES[1]}`)],
    ])("shows neither its id nor its digest in %s, and the old link still leads to it", async (_, read) => {
      await storeAsBefore();
      const shown = JSON.stringify(await read());
      expectNoGuess(shown);
      expect([shown.includes("postgres"), shown.includes(oldDigest)]).toEqual([true, false]);
      expect(await backfill([cursorTurn("Summer2026")])).toMatchObject({ new: 0, refused: 0 });
      const [one, ...others] = await all();
      expect([one.prompt, others]).toEqual([promptWith("[REDACTED:password]"), []]);
      expect(await admin.get(`/v1/exchanges/${GUESSES[1]}`)).toEqual(one);
      expect((await admin.get(`/v1/conversations/chat?around=${GUESSES[1]}`)).exchanges).toEqual([one]);
    });

    it("is rewritten in the background, though nobody reads it", async () => {
      await storeAsBefore();
      await runInDurableObject(housekeeper(), (_, { storage }) => storage.kv.delete("row_upgrade"));
      await housekeeper().prepare();
      while (await runDurableObjectAlarm(housekeeper()));
      const rows = JSON.stringify(await rowsOf("exchanges"));
      expectNoGuess(rows);
      expect([rows.includes("@hidden-"), rows.includes(oldDigest)]).toEqual([true, false]);
    });
  });
});
