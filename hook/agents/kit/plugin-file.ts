// Capture for an agent that loads plugins. A plugin that does not parse can keep its agent from starting, so the file
// that the agent loads is a few fixed lines. They load the rest from turnlog's own folder, and do nothing if that
// fails.
import fs from "node:fs";
import type { AgentName } from "../../../schema/agents/index.ts";
import {
  type Capture,
  type CaptureCheck,
  type CaptureFile,
  type Commands,
  FOR_RULES_ONLY,
  FOR_RULES_TOO,
  isHookCommand,
} from "../agent.ts";
import { asObject, asText, parseJson } from "./values.ts";

export type PluginFile = Pick<Capture, "file" | "afterInstall" | "silenceAdvice"> & {
  agent: AgentName;
  /** Each is given the plugin's path: see `CaptureCheck`. */
  findObstacle?: (path: string) => string | null;
  findRisk?: (path: string) => string | null;
};

const EVENTS: Capture["events"] = {
  UserPromptSubmit: FOR_RULES_TOO,
  Stop: FOR_RULES_TOO,
  StopFailure: FOR_RULES_TOO,
  Interrupt: FOR_RULES_TOO,
  SubagentStop: FOR_RULES_TOO,
  SessionEnd: FOR_RULES_TOO,
  PostToolUse: FOR_RULES_ONLY,
};

export function pluginFile(table: PluginFile): Capture {
  return {
    ...table,
    ownsFile: true,
    hasModeWithoutHooks: true,
    events: EVENTS,
    install(text, commands, _, home) {
      if (text !== null && !isHookCommand(text)) throw new Error("turnlog did not write it");
      return { text: sourceOf(table.agent, home.pluginsProgram, commands), created: [] };
    },
    uninstall: () => ({ text: "", isEmpty: true }),
    check: (file, commands) => check(table, file, commands),
  };
}

function sourceOf(agent: string, program: string, commands: object): string {
  return `// Written by "turnlog install", and removed by "turnlog uninstall".
import { createRequire } from "node:module";

const installed = ${JSON.stringify({ program, commands })};

export default async (host) => {
  try {
    return await createRequire(installed.program)(installed.program).start("${agent}", host, installed.commands);
  } catch {
    return {};
  }
};
`;
}

function check(table: PluginFile, { path, text }: CaptureFile, commands: Commands): CaptureCheck {
  const installed = asObject(parseJson(/^const installed = (.*);\r?$/m.exec(text)?.[1] ?? ""));
  const [program, registered] = [asText(installed.program), asObject(installed.commands)];
  const isIntact = text.replaceAll("\r\n", "\n") === sourceOf(table.agent, program, registered);
  return {
    lacking: [
      ...Object.keys(commands).filter((event) => registered[event] !== commands[event]),
      ...(program === "" || fs.existsSync(program) ? [] : [program]),
    ],
    obstacle: isIntact
      ? (table.findObstacle?.(path) ?? null)
      : 'It was edited, and may not load. Run "turnlog install".',
    missingTrust: null,
    risks: [table.findRisk?.(path) ?? []].flat(),
  };
}
