// The other tests use a stand-in, so these show that the real Worker and the laptop understand each other.
import { afterAll, beforeAll, expect, test } from "vitest";
import { eventually, Laptop } from "../support/laptop.ts";
import { startWorker } from "../support/server.ts";
import { turn } from "../support/turn.ts";

const laptop = new Laptop();
let server = null;

beforeAll(async () => {
  server = await startWorker();
  await laptop.install(await server.mint("ingest"), "--user", "zoë@example.com");
});

afterAll(async () => {
  await laptop.remove();
  await server?.stop();
});

test("texts that are fired in quick succession are joined in that order, under the laptop's user", async () => {
  const next = turn({ user_email: null });
  const texts = Array.from({ length: 20 }, (_, index) => `Part ${index}`);
  await laptop.fireAll([next.prompt(), ...texts.map((text) => next.response(text))]);
  await laptop.must("flush");
  expect(await server.stored(next.id)).toMatchObject({ response: texts.join("\n\n"), user: "zoë@example.com" });
});

test("a loop's decision is recorded on its conversation", async () => {
  await laptop.must("loop", "until", "--promise", "DONE", "--max", "1");
  const next = turn({ workspace_roots: [laptop.workspace] });
  await laptop.fireAll([...next.pair(), next.stop()]);
  await eventually(async () => {
    const { decisions } = await server.get(`/v1/conversations/${next.conversation}`);
    expect(decisions).toMatchObject([
      { generation_id: next.id, rule: "until", action: "end", reason: "limit_reached" },
    ]);
  });
});

test("the Worker's refusals are set aside, and doctor's test leaves no trace", async () => {
  await laptop.fireAll([turn({ generation_id: "" }).prompt(), turn().prompt("x".repeat(9 * 2 ** 20))]);
  await laptop.must("flush");
  const { stdout } = await laptop.must("doctor");
  for (const code of ["missing_generation_id", "too_large"]) expect(stdout).toContain(`1 event refused (${code})`);
  expect(await server.stored("turnlog-doctor")).toBeUndefined();
  expect((await server.get("/v1/status")).ignored_events).toEqual([]);
});
