import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, it, onTestFinished, vi } from "vitest";
import { ObjectFiles } from "../../cli/server/serve/object-files.ts";
import { removeDir, Server, scratchDir } from "../support/server.ts";
import { turn } from "../support/turn.ts";

it("settles the turns that fell due while it was stopped, and clears away their files", async () => {
  const server = await Server.start({ TURNLOG_TTL_SECONDS: "3" });
  onTestFinished(() => server.stop());
  const turns = Array.from({ length: 60 }, () => turn());
  await Promise.all(turns.map((t) => server.sendAll([t.prompt()])));
  const files = () =>
    readdirSync(join(server.stateDir, "data/do/turnlog-TurnObject")).filter((name) => !name.startsWith("metadata"));
  await server.kill();
  await sleep(3200);
  await server.up();
  await vi.waitFor(async () => expect(await server.list({ status: "all" })).toHaveLength(60), 30_000);
  expect(await server.sendAll([turns[1].response(), turns[1].response()])).toEqual(["paired", "duplicate"]);
  await vi.waitFor(() => expect(files().filter((name) => name.endsWith("-wal"))).toEqual([]), 60_000);
  const objects = () => files().filter((name) => name.endsWith(".sqlite")).length;
  expect(objects()).toBeGreaterThan(50);
  await server.kill();
  await server.up();
  // One whose alarm a kill cut short can still have its state.
  expect(objects()).toBeLessThan(10);
  expect(await server.sendAll([turns[0].response()])).toEqual(["paired"]);
});

it("puts back a file that an earlier release set aside as it came into use", () => {
  const data = scratchDir();
  onTestFinished(() => removeDir(data));
  const folder = join(data, "do/turnlog-TurnObject");
  const [used, unused, replaced] = ["a", "b", "c"].map((digit) => `${digit.repeat(64)}.sqlite`);
  mkdirSync(folder, { recursive: true });
  for (const name of [`${used}.empty`, `${used}-wal`, `${unused}.empty`, `${replaced}.empty`])
    writeFileSync(join(folder, name), "");
  writeFileSync(join(folder, replaced), Buffer.alloc(8192));
  new ObjectFiles(data, "turnlog").prepareForStart();
  expect(readdirSync(folder).sort()).toEqual([used, `${used}-wal`, replaced]);
});
