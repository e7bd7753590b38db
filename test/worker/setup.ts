// Runs before each test file. The files share one workerd and one copy of the Worker, since loading it takes seconds.
import { reset } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { afterEach, beforeAll, beforeEach, vi } from "vitest";
import { SETTING_NAMES } from "../../schema/settings.ts";
import { flushReports } from "../../worker/health/reports.ts";
import { admin, advance, configure, DAY, emptyStore, logged, mendStore } from "./harness.ts";

beforeAll(async () => {
  // Each file starts at noon, so much later that the Worker's caches have forgotten the last one.
  advance(2.5 * DAY - (Date.now() % DAY));
  await flushReports(env);
  await reset();
});

beforeEach(() => {
  logged.length = 0;
  vi.stubGlobal("console", { error: (...parts) => logged.push(parts.join(" ")) });
  emptyStore();
  delete env.DB;
});

afterEach(() => {
  mendStore();
  for (const name of SETTING_NAMES) delete env[name];
  configure({ TURNLOG_ADMIN_TOKEN: admin.token });
  vi.restoreAllMocks();
  vi.unstubAllGlobals();
});
