import { evictDurableObject, runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { describe, expect, it, vi } from "vitest";
import { turn } from "../../support/turn.ts";
import {
  admin,
  advance,
  breakStore,
  DAY,
  logged,
  mendStore,
  objectOf,
  runNextAlarm,
  settle,
  stateOf,
  watchStore,
} from "../harness.ts";

const causes = () => new Set(logged.map((line) => JSON.parse(line).cause));

it.each(["rows written", "rows read", "volume of requests", "duration"])(
  "logs a spent quota of %s by its name",
  async (quota) => {
    const message = `Exceeded allowed ${quota} in Durable Objects free tier`;
    watchStore(() => Promise.reject(new Error(`${message}. narwhal`)));
    await admin.sendAll(turn().pair());
    expect([(await admin.call("GET", "/v1/exchanges")).status, causes()]).toEqual([503, new Set([message])]);
  },
);

it("logs no other message that begins so", async () => {
  watchStore(() => Promise.reject(new Error("Exceeded allowed narwhals")));
  await admin.call("GET", "/v1/exchanges");
  expect(causes()).toEqual(new Set(["Error"]));
});

describe("a quota that is spent while an acknowledged event waits in its object", () => {
  const SPENT = "Exceeded allowed rows written in Durable Objects free tier";

  /** Wakes the object anew, and runs its alarm while its storage refuses all for so many minutes. Says whether that threw. */
  function runAlarmWithoutQuota(stub, minutes) {
    return runInDurableObject(stub, async (object, ctx) => {
      const until = Date.now() + minutes * 60_000;
      // The platform forgets an alarm that has run.
      await ctx.storage.deleteAlarm();
      const spies = [
        [ctx.storage, "setAlarm"],
        ...["get", "list", "put"].map((method) => [ctx.storage.kv, method]),
      ].map(([target, method]) => {
        const real = target[method].bind(target);
        return vi.spyOn(target, method).mockImplementation((...args) => {
          if (Date.now() < until) throw new Error(`${SPENT}.`);
          return real(...args);
        });
      });
      spies.push(vi.spyOn(scheduler, "wait").mockImplementation(async (ms) => advance(ms)));
      try {
        await new object.constructor(ctx, env).alarm();
        return false;
      } catch {
        return true;
      } finally {
        for (const spy of spies) spy.mockRestore();
      }
    });
  }

  it("leaves a turn its alarm, by which it is stored later", async () => {
    const t = turn();
    await admin.sendAll([t.prompt()]);
    expect([await runAlarmWithoutQuota(objectOf(t), 10), causes()]).toEqual([false, new Set([SPENT])]);
    await settle(t);
    expect(await admin.stored(t.id)).toMatchObject({ status: "prompt_only" });
  });

  it("leaves a note its alarm", async () => {
    const t = turn();
    const holding = vi.spyOn(env.NOTES, "getByName");
    breakStore();
    await admin.sendAll([t.delegation()]);
    mendStore();
    const stub = holding.mock.results[0].value;
    expect(await runAlarmWithoutQuota(stub, 10)).toBe(false);
    await runNextAlarm(stub);
    expect((await admin.get(`/v1/conversations/${t.conversation}`)).delegations).toHaveLength(1);
  });

  it("makes the platform retry if it lasts, and the turn's next event sets an alarm that was dropped", async () => {
    const t = turn();
    await admin.sendAll([t.prompt()]);
    expect([await runAlarmWithoutQuota(objectOf(t), 600), (await stateOf(objectOf(t))).alarm]).toEqual([true, null]);
    advance(DAY);
    await evictDurableObject(objectOf(t));
    await admin.sendAll([t.stop("aborted")]);
    await settle(t);
    expect(await admin.stored(t.id)).toMatchObject({ status: "prompt_only", stop_status: "aborted" });
  });
});
