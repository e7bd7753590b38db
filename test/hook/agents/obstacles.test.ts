// What keeps an agent from running hooks that are registered. silent-hooks.test.ts has more, through `doctor`.
import { join } from "node:path";
import { expect, it, onTestFinished, vi } from "vitest";
import { agentNamed } from "../../../hook/agents/index.ts";
import { homeAt } from "../../../hook/system/home.ts";
import { writeInto } from "../../support/transcripts.ts";
import { homeOf } from "./home.ts";

it.for([
  ["copilot", { text: "// mine\n{}" }, /a comment/],
  ["copilot", { bom: "\uFEFF" }, /byte order mark/],
  ["copilot", { text: '{"disableAllHooks": true}' }, /disableAllHooks/],
  ["qwen", { text: "// mine\n{}", bom: "\uFEFF" }, /^null$/],
  ["qwen", { text: '{"a": [1,]}' }, /trailing comma/],
  ["qwen", { text: '{"disableAllHooks": true}' }, /disableAllHooks/],
  ["qwen", { text: '{"general": {"chatRecording": false}}' }, /chatRecording/],
  ["qwen", { variable: "QWEN_CODE_SAFE_MODE" }, /QWEN_CODE_SAFE_MODE/],
  ["opencode", {}, /^null$/],
  ["opencode", { variable: "OPENCODE_PURE" }, /OPENCODE_PURE/],
  ["pi", { settings: '{"extensions": ["+extensions/turnlog.js"]}' }, /^null$/],
  ["pi", { settings: '{"extensions": ["-extensions/turnlog.js"]}' }, /pi config/],
])("%s with %j", ([agent, { text = null, bom = "", variable, settings }, cause]) => {
  const [home, { capture, folder }] = [homeAt(homeOf(agent).path), agentNamed(agent)];
  if (settings) writeInto(home.user, join(folder.path, "settings.json"), settings);
  if (variable) vi.stubEnv(variable, "1");
  onTestFinished(() => vi.unstubAllEnvs());
  const commands = { Stop: `. ${home.script}` };
  const file = { path: join(home.user, folder.path, capture.file), bom, ...capture.install(text, commands, [], home) };
  expect(String(capture.check(file, commands).obstacle)).toMatch(cause);
});
