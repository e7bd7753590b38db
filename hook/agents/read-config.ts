// An agent's other configuration files, which turnlog only reads. One that is missing or damaged reads as empty.
import { parse as parseJson } from "jsonc-parser";
import { parse as parseToml } from "smol-toml";
import { isJsonObject, type JsonObject } from "../../schema/decode.ts";
import { readIfPossible } from "../system/disk/files.ts";

export function readAgentConfig(path: string): JsonObject {
  try {
    const text = new TextDecoder().decode(readIfPossible(path) ?? undefined);
    return objectOf(path.endsWith(".toml") ? parseToml(text) : parseJson(text));
  } catch {
    return {};
  }
}

/** For stepping into a value that should be an object. */
export function objectOf(value: unknown): JsonObject {
  return isJsonObject(value) ? value : {};
}
