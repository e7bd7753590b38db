// What only a real process and real sockets show.
import { afterAll, beforeAll, expect, it, vi } from "vitest";
import { Server } from "../support/server.ts";
import { turn } from "../support/turn.ts";

const EVENTUALLY = { timeout: 60_000, interval: 200 };
let server = null;

beforeAll(async () => {
  server = await Server.start({ TURNLOG_TTL_SECONDS: "2" });
});
afterAll(() => server?.stop());

it("lets a client that is still writing a large body read its refusal", async () => {
  const body = Buffer.alloc(9 * 1024 * 1024, " ");
  for (let round = 0; round < 3; round++) {
    expect([(await server.send(body)).status, (await server.as("wrong").send(body)).status]).toEqual([413, 401]);
  }
});

it("keeps what it acknowledged, its tokens and its alarms through SIGKILL", async () => {
  const laptop = await server.mint("ingest");
  const [waiting, abandoned] = [turn(), turn()];
  await laptop.sendAll([waiting.prompt(), abandoned.prompt()]);
  await server.kill();
  await server.up();
  expect(await laptop.sendAll([waiting.response()])).toEqual(["paired"]);
  await vi.waitFor(async () => expect((await server.stored(abandoned.id))?.status).toBe("prompt_only"), EVENTUALLY);
});

it("applies a new retention by itself after a restart", async () => {
  const [old, recent] = [turn(), turn()];
  await server.sendAll(old.pair(), { at: "2020-01-01T00:00:00Z" });
  await server.sendAll(recent.pair());
  await server.kill();
  server.settings.TURNLOG_RETENTION_DAYS = "30";
  await server.up();
  await vi.waitFor(async () => expect(await server.stored(old.id)).toBeUndefined(), EVENTUALLY);
  expect(await server.stored(recent.id)).toBeDefined();
});
