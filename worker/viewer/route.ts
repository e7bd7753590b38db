// All that the viewer shows follows from the URL's fragment, such as #/exchanges/ID?q=retry, so any view is a link.

import { useLayoutEffect, useState } from "preact/hooks";
import { encodeQuery, escapePlusInAddresses } from "../../schema/address.ts";

export const FILTER_NAMES = [
  "user",
  "project",
  "repo",
  "branch",
  "file",
  "path",
  "model",
  "agent",
  "origin",
  "status",
  "shared",
  "since",
  "until",
] as const;
const PARAM_NAMES = ["q", ...FILTER_NAMES, "sort", "measure", "group_by", "then_by", "actor", "action"] as const;

export type ParamName = (typeof PARAM_NAMES)[number];
export type Params = { [Name in ParamName]?: string | undefined };
export type Route = { page: string; id?: string | undefined; params?: Params };
export type CurrentRoute = Route & { params: Params };

export function pickParams(params: Params, names: readonly ParamName[]): Record<string, string> {
  return Object.fromEntries(names.flatMap((name) => (params[name] ? [[name, params[name]]] : [])));
}

export function hrefOf({ page, id, params = {} }: Route): string {
  const query = encodeQuery(pickParams(params, PARAM_NAMES));
  return `#/${page}${id === undefined ? "" : `/${encodeURIComponent(id.toWellFormed())}`}${query && `?${query}`}`;
}

function parseRoute(hash: string): CurrentRoute {
  const [, page, id, query] = /^#?\/?([^/?]*)\/?([^?]*)\??(.*)$/s.exec(hash) ?? [];
  const params = pickParams(Object.fromEntries(new URLSearchParams(escapePlusInAddresses(query ?? ""))), PARAM_NAMES);
  return { page: page || "exchanges", id: id ? decodeLeniently(id) : undefined, params };
}

function decodeLeniently(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** `replace` is for steps that Back should not have to retrace, such as each letter of a search. */
export function navigate(href: string, how: "push" | "replace" = "push"): void {
  if (how === "push") location.assign(href);
  else location.replace(href);
}

export function currentRoute(): CurrentRoute {
  return parseRoute(location.hash);
}

export function useRoute(): CurrentRoute {
  const [route, setRoute] = useState(currentRoute);
  useLayoutEffect(() => {
    const follow = (): void => setRoute(currentRoute());
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  return route;
}
