import { existsSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { test as base } from "vitest";
import { Laptop } from "../support/laptop.ts";
import { StandIn } from "./stand-in.ts";

/** A test that can ask for a stand-in `server`, a `bare` laptop, or that `laptop` with turnlog installed. */
export const test = base.extend({
  server: async ({ task: _ }, use) => {
    const server = await StandIn.start();
    await use(server);
    await server.down();
  },
  bare: async ({ task: _ }, use) => {
    const laptop = new Laptop({ homeName: `Dev O'Test "$HOME" é` });
    await use(laptop);
    await laptop.remove();
  },
  laptop: async ({ bare, server }, use) => use(await bare.install(server)),
});

/** Puts events straight into the queue, in order, and returns their paths. */
export function plant(laptop, bodies) {
  return bodies.map((body, time) => {
    const path = join(laptop.spool.queue, `${time}-1-0.cursor.afterAgentResponse.0`);
    writeFileSync(path, typeof body === "number" ? String(body) : body);
    return path;
  });
}

/** A program's path, or null so that its tests are skipped. */
export function findProgram(name) {
  const path = process.env.PATH.split(delimiter)
    .map((folder) => join(folder, name))
    .find(existsSync);
  if (!path && process.env.TURNLOG_TEST_THOROUGH) throw new Error(`${name} is not on the PATH`);
  return path ?? null;
}

export const isRoot = process.getuid() === 0;
export const NOBODY = { uid: 65534, gid: 65534 };
