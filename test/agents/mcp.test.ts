// After `turnlog mcp add`, each real agent reaches the server with the reading token, and offers its tools to the model.
import { expect, test } from "vitest";
import { CLI } from "../support/server.ts";
import { Desk, ONE_TURN, QUESTION } from "./desk.ts";
import { PREPARE } from "./prepare.ts";

const AGENTS = {
  "claude-code": (desk) => {
    Object.assign(desk.env, { ANTHROPIC_BASE_URL: desk.model.url, ANTHROPIC_API_KEY: "made-up" });
    desk.env.CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC = "1";
    return ["claude", "-p", QUESTION];
  },
  codex: (desk) => {
    const provider = `name = "mock"\nbase_url = "${desk.model.url}/v1"\nenv_key = "MOCK_KEY"\nwire_api = "responses"`;
    desk.write(".codex/config.toml", `model = "mock"\nmodel_provider = "mock"\n[model_providers.mock]\n${provider}\n`);
    desk.env.MOCK_KEY = "made-up";
    return ["codex", "exec", "--skip-git-repo-check", QUESTION];
  },
  gemini: (desk) => {
    desk.write(".gemini/settings.json", { security: { auth: { selectedType: "gemini-api-key" } } });
    desk.write(".gemini/trustedFolders.json", { [desk.project]: "TRUST_FOLDER" });
    Object.assign(desk.env, { GEMINI_API_KEY: "made-up", GOOGLE_GEMINI_BASE_URL: desk.model.url });
    return ["gemini", "--model", "gemini-2.5-flash", "--approval-mode", "yolo", "--prompt", QUESTION];
  },
  ...Object.fromEntries(Object.entries(PREPARE).map(([agent, prepare]) => [agent, (desk) => prepare(desk)(QUESTION)])),
};

test.for(Object.keys(AGENTS))("%s has turnlog's tools until they are removed", async (agent) => {
  const desk = await Desk.open(ONE_TURN);
  const ask = AGENTS[agent](desk);
  const reading = [`TURNLOG_URL=${desk.server.url}`, `TURNLOG_TOKEN=${(await desk.server.mint("read")).token}`];
  await desk.run("env", ...reading, process.execPath, CLI, "mcp", "add", "--agent", agent);
  await desk.run(...ask);
  expect(JSON.stringify(desk.model.requests.splice(0))).toContain("why_file");
  await desk.turnlog("mcp", "remove");
  await desk.run(...ask);
  expect(JSON.stringify(desk.model.requests)).not.toContain("why_file");
});

test.for(Object.keys(AGENTS))("%s has the tools of the server that turnlog setup made", async (agent) => {
  const desk = await Desk.open(ONE_TURN);
  const ask = AGENTS[agent](desk);
  await desk.turnlog("setup", "--agent", agent);
  await desk.turnlog("mcp", "add", "--agent", agent);
  await desk.turnlog("stop");
  await desk.run(...ask);
  // Some agents begin a turn without waiting for a server that is slow to start.
  await desk.run(...ask);
  expect(JSON.stringify(desk.model.requests)).toContain("why_file");
});
