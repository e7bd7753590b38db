// An agent's other configuration files, which turnlog only reads. One that is missing or damaged reads as empty.
import { parse as parseJson } from "jsonc-parser";
import { parse as parseToml } from "smol-toml";
import type { JsonObject } from "../../../schema/decode.ts";
import { readIfPossible } from "../../system/disk/files.ts";
import { asObject } from "./values.ts";

export function readAgentConfig(path: string): JsonObject {
  try {
    const text = new TextDecoder().decode(readIfPossible(path) ?? undefined);
    return asObject(path.endsWith(".toml") ? parseToml(text) : parseJson(text));
  } catch {
    return {};
  }
}
