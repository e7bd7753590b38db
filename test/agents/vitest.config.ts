import { networkInterfaces } from "node:os";
import { defineConfig } from "vitest/config";

if (Object.keys(networkInterfaces()).join() !== "lo") {
  throw new Error("Real agents run only where there is no network but loopback. Use `npm run test:agents`.");
}

export default defineConfig({
  test: { include: ["test/agents/*.test.ts"], maxWorkers: 1, testTimeout: 120_000, hookTimeout: 120_000 },
});
