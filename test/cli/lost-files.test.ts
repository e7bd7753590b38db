import { cpSync, readdirSync, rmSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { afterAll, beforeAll, expect, it, onTestFinished } from "vitest";
import { ObjectFiles } from "../../cli/server/serve/object-files.ts";
import { filesIn } from "../../cli/server/serve/sqlite-files.ts";
import { UNWRITTEN_PREFIX } from "../../schema/store-files.ts";
import { removeDir, Server, scratchDir } from "../support/server.ts";
import { turn } from "../support/turn.ts";

let server = null;
beforeAll(async () => {
  server = await Server.start({ TURNLOG_VOLUME_MB: "0.01" });
  await server.mint("ingest");
  await server.sendAll([...turn().pair(), ...turn().pair()]);
  await server.kill();
});
afterAll(() => server.stop());

/** A copy of the stopped server's state. */
function copy() {
  const stateDir = scratchDir();
  onTestFinished(() => removeDir(stateDir));
  cpSync(server.stateDir, stateDir, { recursive: true });
  const folderOf = (className) => join(stateDir, `data/do/turnlog-${className}`);
  const start = async () => new ObjectFiles(join(stateDir, "data"), "turnlog").prepareForStart();
  return { stateDir, folderOf, fileOf: (className) => filesIn(folderOf(className))[0], start };
}

const remove = (file) => {
  for (const end of ["", "-wal", "-shm"]) rmSync(file + end, { force: true });
};
const overwrite = (file) => {
  remove(file);
  writeFileSync(file, "not a database ".repeat(500));
};

it.each([
  ["Directory", "emptied", truncateSync, /the directory's file \S+ is empty/],
  ["Directory", "removed", remove, /the directory's file in \S+ is missing/],
  ["Directory", "overwritten", overwrite, /Directory\S+ is not a whole database/],
  ["Volume", "emptied", truncateSync, /the volume's file \S+ is empty/],
  ["Volume", "removed", remove, /1 of the 2 volumes' files in \S+ are missing/],
  ["Volume", "overwritten", overwrite, /Volume\S+ is not a whole database/],
  ["Registry", "emptied", truncateSync, /the tokens' and people's file \S+ is empty/],
])("a %s's file that was %s stops every start", async (className, _, damage, cause) => {
  const { fileOf, start } = copy();
  damage(fileOf(className));
  await expect(start()).rejects.toThrow(cause);
  await expect(start()).rejects.toThrow(cause);
});

it("starts with a volume that a crash kept from being made", async () => {
  const { fileOf, start } = copy();
  const directory = new DatabaseSync(fileOf("Directory"));
  directory.exec("INSERT INTO volumes (first_at, last_at) VALUES (0, 0)");
  await expect(start()).rejects.toThrow("1 of the 3");
  directory.prepare("INSERT INTO _cf_KV VALUES (?, x'00')").run(`${UNWRITTEN_PREFIX}3`);
  directory.close();
  await expect(start()).resolves.toBeUndefined();
});

it("the server says so, leaves the files alone, and runs once the copy is back", async () => {
  const { stateDir, folderOf, fileOf } = copy();
  const file = fileOf("Volume");
  const names = readdirSync(folderOf("Volume"));
  truncateSync(file);
  await expect(Server.start({}, { stateDir })).rejects.toThrow(
    `turnlog: The store is damaged: the volume's file ${file}`,
  );
  expect([statSync(file).size, readdirSync(folderOf("Volume"))]).toEqual([0, expect.arrayContaining(names)]);
  cpSync(server.stateDir, stateDir, { recursive: true });
  const mended = await Server.start({}, { stateDir });
  onTestFinished(() => mended.kill());
  expect(await mended.list()).toHaveLength(2);
});
