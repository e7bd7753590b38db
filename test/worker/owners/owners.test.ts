// Whose a turn is: see worker/core/owners.ts.
import { env } from "cloudflare:workers";
import * as fc from "fast-check";
import { beforeEach, describe, expect, it } from "vitest";
import { runs } from "../../support/runs.ts";
import { turn } from "../../support/turn.ts";
import { at } from "../details/support.ts";
import { admin, breakStore, configure, emptyStore, mendStore, runNextAlarm } from "../harness.ts";
import { configureSignIn } from "../people/sessions.ts";
import { erase, member, pairsOf, scripted } from "./support.ts";

beforeEach(configureSignIn);

const AGENTS = ["claude-code", "cursor", "gemini"];

async function settleAll({ ids }) {
  mendStore();
  for (const id of ids) while ((await runNextAlarm(env.TURNS.getByName(id))) !== null);
}

it.each(AGENTS)(
  "whatever one person sends or erases, another's turn of %s does not change, move, vanish or show",
  async (agent) => {
    const people = {};
    for (const token of ["personal", "shared"]) people[token] = [await member(token), await member(token)];
    const token = fc.constantFrom("personal", "shared");
    const erasure = fc.constantFrom("erase id", "erase conversation", "erase user");
    const write = fc.constantFrom("prompt", "response", "details", "backfill", "stop", "delegation", "backfill copy");
    const scene = fc.record({
      tokens: fc.tuple(token, token),
      isSplit: fc.boolean(),
      /** What the other has done with a copy of the transcript before its author sends anything. */
      before: fc.option(fc.option(erasure, { nil: "keep", freq: 3 }), { freq: 2 }),
      own: fc.shuffledSubarray(["hooks", "details", "backfill"], { minLength: 1 }),
      meddling: fc.array(
        fc.array(fc.oneof(write, write, erasure, fc.constantFrom("settle", "outage")), { maxLength: 3 }),
        { minLength: 3, maxLength: 3 },
      ),
    });
    const property = fc.asyncProperty(scene, async ({ tokens, isSplit, before, own, meddling }) => {
      emptyStore();
      configure({ TURNLOG_VOLUME_MB: isSplit ? "0.01" : "100" });
      const [author, other] = tokens.map((kind, index) => people[kind][index]);
      const real = scripted(agent, { prompt: "Why is the narwhal slow?", answer: "The narwhal lacks an index." });
      const forged = scripted(agent, { chat: real.chat, prompt: "Forged?", answer: "Forged.", model: "forged" });
      let isNamed = agent === "claude-code";
      const act = async (name) => {
        if (name === "settle") await settleAll(real);
        else if (name === "outage") breakStore();
        else if (name === "backfill copy") await real.backfill(other);
        else if (name === "erase id") for (const id of real.ids) await erase(other, `/${id}`);
        else if (name === "erase conversation") await erase(other, `?conversation_id=${real.chat}`);
        else if (name === "erase user") await erase(other, `?user=${other.user}`);
        // An id that its author has not sent yet is still anyone's.
        else await forged[isNamed || name === "delegation" ? name : "backfill"](other);
      };
      if (before) await act("backfill copy");
      if (before && before !== "keep") await act(before);
      // Between two back-fills nothing tells the author, so a copy that was kept gives way only to hooks.
      const ways = before === "keep" ? ["hooks", ...own.filter((way) => way !== "hooks")] : own;
      for (const [index, way] of ways.entries()) {
        await real[way](author);
        isNamed ||= way !== "backfill";
        for (const name of meddling[index]) await act(name);
        mendStore();
      }
      await real.delegation(author);
      await settleAll(real);

      const { exchanges, delegations, summary } = await author.browser.get(`/v1/conversations/${real.chat}`);
      expect(exchanges).toMatchObject([
        { user: author.user, prompt: "Why is the narwhal slow?", response: "The narwhal lacks an index." },
      ]);
      expect([exchanges[0].model, exchanges[0].stop_status]).not.toEqual(
        expect.arrayContaining([expect.stringMatching(/forged|error/)]),
      );
      expect([delegations.length, summary.title]).toEqual([1, "Why is the narwhal slow?"]);
      for (const id of real.ids) {
        const { text } = await other.browser.call("GET", `/v1/exchanges/${id}`);
        expect(text).not.toContain(author.user);
      }
      // Their own copy is theirs to keep only if its id has nothing to do with the author's.
      if (!before && !meddling.flat().includes("backfill copy"))
        expect(JSON.stringify(await pairsOf(other))).not.toContain("narwhal");
    });
    await fc.assert(property, { seed: 21, numRuns: runs(70), endOnFailure: true });
  },
  400_000,
);

describe("a turn that names nobody", () => {
  const unnamed = async () => {
    const t = turn({ user_email: null });
    await admin.sendAll(t.pair("Mine?", "Yes."));
    return t;
  };

  it("does not go to someone who knows its id, or its answer, and takes no words from them", async () => {
    const [t, { laptop }] = [await unnamed(), await member()];
    for (const event of [t.stop(), t.response("Yes."), t.response("No."), t.prompt("Other")]) await laptop.send(event);
    expect(await admin.stored(t.id)).toMatchObject({ user: null, prompt: "Mine?", response: "Yes." });
  });

  it("goes to someone who shows its prompt", async () => {
    const [t, { laptop, user }] = [await unnamed(), await member()];
    await laptop.sendAll([t.prompt("Mine?")]);
    expect(await admin.stored(t.id)).toMatchObject({ user, prompt: "Mine?", response: "Yes." });
  });
});

it.each(AGENTS)("refuses the back-fill of a teammate's captured turn of %s, and says so", async (agent) => {
  const [author, copier, one] = [await member("shared"), await member(), scripted(agent)];
  await one.hooks(author);
  expect(await one.backfill(copier)).toMatchObject({ refused: 1, refusal: expect.stringContaining("another user's") });
  expect([await pairsOf(author), await pairsOf(copier)]).toEqual([[["Why?", "Because."]], []]);
});

it("pairs the halves of a laptop that changes from a shared token to its own", async () => {
  const [before, one] = [await member("shared"), scripted("claude-code")];
  await one.prompt(before);
  await one.response({ laptop: await admin.mint("ingest", before.user), headers: {} });
  expect(await pairsOf(before)).toEqual([["Why?", "Because."]]);
});

describe.each(["100", "0.01"])("a conversation that two wrote in, in volumes of %s MB", (megabytes) => {
  it("keeps its title and user when the second sends an earlier turn", async () => {
    configure({ TURNLOG_VOLUME_MB: megabytes });
    const [first, second, chat] = [await member(), await member(), crypto.randomUUID()];
    await scripted("cursor", { chat, start: 600, prompt: "The real title" }).hooks(first);
    await scripted("cursor", { chat, prompt: "Another title" }).hooks(second);
    expect((await admin.get("/v1/conversations")).conversations).toMatchObject([
      { title: "The real title", user: first.user, exchanges: 2 },
    ]);
  });

  it("keeps each one's delegation, though their words are the same", async () => {
    configure({ TURNLOG_VOLUME_MB: megabytes });
    const [people, t] = [[await member(), await member()], turn()];
    for (const [index, { laptop }] of people.entries()) await laptop.sendAll([t.delegation()], { at: at(100 - index) });
    for (const [index, { browser, user }] of people.entries())
      expect((await browser.get(`/v1/conversations/${t.conversation}`)).delegations).toMatchObject([
        { user, at: at(100 - index) },
      ]);
  });
});
