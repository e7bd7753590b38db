import { plainName } from "../../schema/fields.ts";
import { claudeCode } from "./claude-code.ts";
import { codex } from "./codex.ts";
import { cursor } from "./cursor.ts";
import { gemini } from "./gemini.ts";
import type { InstallerTable } from "./table.ts";
import { windsurf } from "./windsurf.ts";

export const INSTALLERS: readonly InstallerTable[] = [cursor, claudeCode, codex, gemini, windsurf];

export function installerNamed(name: string): InstallerTable | undefined {
  return INSTALLERS.find((agent) => plainName(agent.name) === plainName(name));
}
