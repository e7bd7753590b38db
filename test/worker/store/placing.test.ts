// Where the objects that a team shares are made. workerd has neither regions nor jurisdictions, so the calls are watched.
import { runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { expect, it, vi } from "vitest";
import { turn } from "../../support/turn.ts";
import {
  admin,
  breakStore,
  callsOf,
  configure,
  directory,
  housekeeper,
  mendStore,
  stateOf,
  watchStore,
} from "../harness.ts";

const health = async () => (await admin.call("GET", "/health")).json;
const refuseFedramp = () =>
  watchStore(({ prefix }, run) =>
    prefix.endsWith("fedramp/") ? Promise.reject(new Error("This jurisdiction is not available.")) : run(),
  );

it("asks for the region for the directory, the volumes, the housekeeper and the registry", async () => {
  configure({ TURNLOG_REGION: " WEUR " });
  const others = [env.HOUSEKEEPER, env.REGISTRY].map((namespace) => vi.spyOn(namespace, "getByName"));
  const calls = await callsOf(async () => (await admin.mint("ingest")).sendAll(turn().pair()));
  expect(new Set(calls.map(({ object, location }) => `${object} ${location.locationHint}`))).toEqual(
    new Set(["directory weur", "volume-1 weur"]),
  );
  for (const { mock } of others)
    expect(new Set(mock.calls.map(([, location]) => location.locationHint))).toEqual(new Set(["weur"]));
  configure({ TURNLOG_REGION: "europe" });
  expect((await health()).detail).toMatch(/^TURNLOG_REGION must be one of wnam, /);
});

it.each([
  ["eu", "eu/"],
  ["", ""],
])("a jurisdiction that is refused is named, and can be corrected to %j", async (corrected, place) => {
  refuseFedramp();
  configure({ TURNLOG_JURISDICTION: "fedramp" });
  expect(await health()).toMatchObject({ code: "not_configured", detail: expect.stringContaining("JURISDICTION") });
  // Release 0.2.0 kept such a choice.
  await runInDurableObject(housekeeper(), (_, { storage }) => storage.kv.put("jurisdiction", "fedramp"));
  configure({ TURNLOG_JURISDICTION: corrected });
  await admin.sendAll(turn().pair());
  expect(await directory(place).volumes()).toHaveLength(1);
});

it("a jurisdiction that works can be unset while there is no data", async () => {
  configure({ TURNLOG_JURISDICTION: "us" });
  await health();
  configure({ TURNLOG_JURISDICTION: "" });
  await admin.sendAll(turn().pair());
  expect([await directory("us/").volumes(), (await directory().volumes()).length]).toEqual([[], 1]);
});

it("a store that does not answer is not taken for an empty one", async () => {
  configure({ TURNLOG_JURISDICTION: "eu" });
  await admin.sendAll(turn().pair());
  configure({ TURNLOG_JURISDICTION: "us" });
  breakStore(({ prefix }) => prefix.endsWith("eu/"));
  expect((await health()).code).toBe("unavailable");
  mendStore();
  expect((await health()).detail).toContain("set it to eu");
});

it("the directory marks a volume as unwritten until its first write", async () => {
  const marks = async () => Object.keys((await stateOf(directory())).values).filter((key) => key !== "migrations");
  breakStore(({ object, method }) => object === "volume-1" && method !== "readTurns");
  await admin.sendAll(turn().pair());
  expect(await marks()).toEqual(["unwritten:1"]);
  mendStore();
  await admin.sendAll(turn().pair());
  expect(await marks()).toEqual([]);
});
