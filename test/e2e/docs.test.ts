// The manual's own commands, run as they are written.
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { cursor } from "../../schema/agents/cursor.ts";
import { PROBLEM_STATUS } from "../../schema/problem.ts";
import { SETTING_NAMES } from "../../schema/settings.ts";
import { eventually, run } from "../support/laptop.ts";
import { freePort, ROOT, startWorker } from "../support/server.ts";
import { turn } from "../support/turn.ts";

const read = (path) => readFileSync(join(ROOT, path), "utf8");
const blocks = (path, language) =>
  [...read(path).matchAll(/^```(\w+)\n(.*?)^```/gms)].flatMap(([, name, code]) => (name === language ? code : []));

let server = null;
beforeAll(async () => {
  server = await startWorker();
});
afterAll(() => server?.stop());

function fireCurlHook(payload, port, { asHereDocument = false } = {}) {
  const [{ command }] = JSON.parse(blocks("docs/hook.md", "json")[0]).hooks[payload.hook_event_name];
  const [line, json] = [command.replace("8787", port).replace("TOKEN", server.token), JSON.stringify(payload)];
  return asHereDocument
    ? run("/bin/sh", ["-c", `${line} <<'END'\n${json}\nEND`])
    : run("/bin/sh", ["-c", line], { input: json });
}

it("captures a turn with the manual's curl hook, which has no // in it", async () => {
  const t = turn();
  const text = "100% of $(this) `text` \\n 'stays' 🙂";
  expect(await fireCurlHook(t.prompt(text), server.port)).toMatchObject({ code: 0, stderr: "" });
  expect(await fireCurlHook(t.response(), server.port, { asHereDocument: true })).toMatchObject({
    code: 0,
    stdout: "{}\n",
  });
  await eventually(async () => expect(await server.stored(t.id)).toMatchObject({ status: "complete", prompt: text }));
  expect(blocks("docs/hook.md", "json")[0]).not.toContain("//");
});

it("answers from that hook when the server is down, and while it hangs", async () => {
  const reply = { code: 0, stdout: '{"continue":true}\n', stderr: "" };
  expect(await fireCurlHook(turn().prompt(), await freePort())).toMatchObject(reply);
  const hanging = createServer((socket) => socket.resume()).listen(0, "127.0.0.1");
  const connected = once(hanging, "connection");
  await once(hanging, "listening");
  expect(await fireCurlHook(turn().prompt(), hanging.address().port)).toMatchObject(reply);
  const [socket] = await connected;
  expect(socket.readableEnded).toBe(false);
  socket.destroy();
  hanging.close();
});

it("answers each question of the page on finding things", async () => {
  await server.sendAll(turn({ conversation_id: "CONVERSATION_ID" }).pair("Fix the retry bug"));
  const script = blocks("docs/querying.md", "sh")
    .join("")
    .replace("8787", server.port)
    .replace("TOKEN=...", `TOKEN=${server.token}`);
  const { code, stdout } = await run("/bin/sh", ["-ec", script], { cwd: server.stateDir });
  expect(stdout).toMatch(
    /⟦retry⟧ ⟦bug⟧.*"conversations":\[\{.*> Fix the retry bug.*"key":"dev@example.com".*"key":"gpt-5.5".*"unchanged":[1-9]/s,
  );
  expect(code).toBe(0);
});

it("lists every setting, alias, event and error code in the reference", () => {
  const { version: _, ...aliases } = cursor.aliases;
  const names = [
    SETTING_NAMES,
    Object.keys(PROBLEM_STATUS),
    Object.keys(cursor.events),
    ...Object.values(aliases),
  ].flat();
  expect(names.filter((name) => !read("docs/reference.md").includes(`\`${name}\``))).toEqual([]);
});

it("links only to pages and headings that exist", () => {
  const pages = [
    "README.md",
    "CONTRIBUTING.md",
    ...readdirSync(join(ROOT, "docs")).map((name) => `docs/${name}`),
  ].filter((path) => path.endsWith(".md"));
  const anchorsOf = (path) =>
    [...read(path).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = pages.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].flatMap(([link, file, anchor]) => {
      const target = file ? join(dirname(page), file) : page;
      return existsSync(join(ROOT, target)) && (!anchor || anchorsOf(target).includes(anchor))
        ? []
        : `${page}: ${link}`;
    }),
  );
  expect(broken).toEqual([]);
});
