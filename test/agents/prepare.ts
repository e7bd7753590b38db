// Each function points an agent at the desk's mock model, and returns one that gives the command for a prompt.
import { Desk } from "./desk.ts";

export const PREPARE = {
  copilot(desk) {
    Object.assign(desk.env, { COPILOT_PROVIDER_BASE_URL: desk.model.url, COPILOT_PROVIDER_TYPE: "anthropic" });
    Object.assign(desk.env, {
      COPILOT_PROVIDER_API_KEY: "made-up",
      COPILOT_MODEL: "claude-sonnet-4.5",
      COPILOT_OFFLINE: "true",
    });
    return (prompt) => ["copilot", "--allow-all-tools", "--trust-folder", "-p", prompt];
  },
  opencode(desk) {
    const provider = { anthropic: { options: { baseURL: `${desk.model.url}/v1`, apiKey: "made-up" } } };
    // A title is one more call, which would take the script's replies.
    const settings = {
      provider,
      model: "anthropic/claude-sonnet-4-5",
      agent: { title: { disable: true } },
      permission: "allow",
    };
    desk.write(".config/opencode/opencode.json", settings);
    // What its first start with a network leaves, as far as it looks.
    desk.write(".config/opencode/node_modules/@opencode-ai/plugin/package.json", {});
    desk.write(".config/opencode/package-lock.json", {
      packages: { "": { dependencies: { "@opencode-ai/plugin": "*" } } },
    });
    desk.env.OPENCODE_DISABLE_MODELS_FETCH = "1";
    return (prompt) => ["opencode", "run", prompt];
  },
  pi(desk) {
    desk.write(".pi/agent/models.json", { providers: { anthropic: { baseUrl: desk.model.url } } });
    Object.assign(desk.env, { ANTHROPIC_API_KEY: "made-up", PI_OFFLINE: "1" });
    return (...prompt) => ["pi", "--model", "anthropic/claude-sonnet-4-5", "-p", ...prompt];
  },
  qwen(desk) {
    // Its memory makes calls of its own, which would take the script's replies.
    const memory = { enableManagedAutoMemory: false };
    desk.write(".qwen/settings.json", { security: { auth: { selectedType: "openai" } }, memory });
    Object.assign(desk.env, {
      OPENAI_BASE_URL: `${desk.model.url}/v1`,
      OPENAI_API_KEY: "made-up",
      OPENAI_MODEL: "qwen3-coder-plus",
    });
    return (prompt) => ["qwen", "--yolo", "-p", prompt];
  },
};

/** The desk's `ask` runs one prompt to its end. In the script, `PROJECT/` stands for the project's folder. */
export async function openDesk(agent, script, { isInstalled = true } = {}) {
  const desk = await Desk.open((project) => JSON.parse(JSON.stringify(script).replaceAll("PROJECT/", `${project}/`)));
  const command = PREPARE[agent](desk);
  desk.ask = (...prompt) => desk.run(...command(...prompt));
  if (isInstalled) await desk.install(agent);
  return desk;
}
