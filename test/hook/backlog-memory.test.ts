import { truncateSync } from "node:fs";
import { expect } from "vitest";
import { BUNDLE, run } from "../support/laptop.ts";
import { plant, test } from "./setting.ts";

test("a backlog drains in less memory than it takes", async ({ laptop, server }) => {
  const [count, eventBytes] = [1500, 200_000];
  // Sparse files that are not UTF-8, so that they cost no disk, and are sent at about their size.
  for (const path of plant(laptop, Array(count).fill(Buffer.from([0xff])))) truncateSync(path, eventBytes);
  server.answer = (request) => {
    request.body = null;
  };
  const showPeak = "data:text/javascript,process.on('exit', () => console.log(process.resourceUsage().maxRSS * 1024))";
  const { stdout } = await run(process.execPath, ["--import", showPeak, BUNDLE, "flush"], { env: laptop.env });
  const [report, peakBytes] = stdout.split("\n");
  expect(report).toBe("Sent 1,500 events. Nothing is waiting.");
  expect(Number(peakBytes)).toBeLessThan(count * eventBytes);
  const headers = server.taken.map((request) => request.headers);
  expect(new Set(headers.map((sent) => sent["turnlog-captured-at"])).size).toBe(count);
  const backlogs = [headers[0], headers.at(-1)].map((sent) => /backlog=(\d+)/.exec(sent["turnlog-sender"])[1]);
  expect(backlogs).toEqual([String(count - server.batches[0]), "0"]);
});
