import { expect, it } from "vitest";
import { turn } from "../../support/turn.ts";
import { admin, logged, watchStore } from "../harness.ts";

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
