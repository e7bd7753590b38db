// `login.json`: the reading token that `login` saved. The hook and its sender never open this file.

import { asJsonFile, readText, replaceFile } from "../../../hook/system/disk/files.ts";
import type { Home } from "../../../hook/system/home.ts";
import { isJsonObject } from "../../../schema/decode.ts";

export type Login = { url: string; token: string; user: string; expires_at: string };

/** Null when nobody is signed in. A damaged file counts as none, since signing in again replaces it. */
export function readLogin(home: Home): Login | null {
  const text = readText(home.login) ?? "";
  try {
    const login: unknown = JSON.parse(text);
    const fields = isJsonObject(login) ? [login.url, login.token, login.user, login.expires_at] : [null];
    return fields.every((field) => typeof field === "string") ? (login as Login) : null;
  } catch {
    return null;
  }
}

export function writeLogin(home: Home, login: Login): void {
  replaceFile(home.login, asJsonFile(login));
}
