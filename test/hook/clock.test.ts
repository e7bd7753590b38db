// A laptop's clock can be set back at any time.
import { expect, it, onTestFinished, vi } from "vitest";
import { createSpool, spoolFor } from "../../hook/spool/layout.ts";
import { readAskedWaitMs, recordFailure } from "../../hook/spool/record.ts";
import { homeAt } from "../../hook/system/home.ts";
import { HOUR, isoTime } from "../../schema/time.ts";
import { removeDir, scratchDir } from "../support/server.ts";

it("a new sender waits no longer than the server asked, though the clock was set back since", () => {
  const scratch = scratchDir();
  vi.useFakeTimers();
  onTestFinished(() => {
    vi.useRealTimers();
    removeDir(scratch);
  });
  const spool = spoolFor(homeAt(scratch), "https://example.com");
  createSpool(spool);
  const now = Date.now();
  recordFailure(spool, { cause: "Too many requests.", at: isoTime(now), not_before: isoTime(now + 5000) });
  const waitAt = (time) => {
    vi.setSystemTime(time);
    return readAskedWaitMs(spool);
  };
  expect([now + 2000, now - HOUR, now + HOUR].map(waitAt)).toEqual([3000, 5000, 0]);
});
