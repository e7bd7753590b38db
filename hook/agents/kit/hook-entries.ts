// An agent's settings as text, and turnlog's entries in them.
import {
  getNodeValue,
  type Node,
  type ParseError,
  type ParseOptions,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser";
import type { JsonObject } from "../../../schema/decode.ts";
import { isHookCommand } from "../agent.ts";
import { append, remove, replace } from "./json-edit.ts";

/** What turnlog reads in a settings file, although it is not JSON. */
export type LooseSyntax = "byte order mark" | "comment" | "trailing comma";

/** `created` names the members that `register` has had to add, now or before, as `version`, `hooks` or `hooks.stop`. */
type Edited = { text: string; created: string[] };

/** Makes `entries` turnlog's only entries, one for each event. Throws if the text is not settings. */
export function register(
  original: string,
  entries: Record<string, JsonObject>,
  required: JsonObject = {},
  createdBefore: readonly string[] = [],
): Edited {
  const unneeded = createdBefore.filter(
    (name) => name.startsWith("hooks.") && !(name.slice("hooks.".length) in entries),
  );
  let text = removeIfBare(
    removeHooks(original, (event) => !(event in entries)),
    unneeded,
  );
  const created = createdBefore.filter((name) => !unneeded.includes(name));
  const ensure = (path: string[], value: unknown): Node => {
    if (!find(text, path)) {
      text = append(text, find(text, path.slice(0, -1)) as Node, path.at(-1) as string, value);
      created.push(path.join("."));
    }
    return find(text, path) as Node;
  };
  for (const [name, value] of Object.entries(required)) ensure([name], value);
  if (ensure(["hooks"], {}).type !== "object") throw new Error('its "hooks" is not an object');
  for (const [event, entry] of Object.entries(entries)) {
    const list = ensure(["hooks", event], []);
    if (list.type !== "array") throw new Error(`its "hooks.${event}" is not a list`);
    const [own, ...others] = ownHooks(list);
    if (own?.parent === list && others.length === 0) {
      if (JSON.stringify(getNodeValue(own)) !== JSON.stringify(entry)) text = replace(text, own, entry);
    } else {
      text = removeHooks(text, (name) => name === event);
      text = append(text, find(text, ["hooks", event]) as Node, null, entry);
    }
  }
  return { text, created };
}

/** Takes turnlog's entries out, and with them whatever `register` created that nothing else needs. */
export function unregister(original: string, created: readonly string[]): string {
  const lists = created.filter((name) => name.startsWith("hooks."));
  let text = removeIfBare(
    removeHooks(original, () => true),
    [...lists, ...created.filter((name) => name === "hooks")],
  );
  // Hooks that came since need a member such as `version` as much as turnlog's did.
  if (created.includes("hooks") && find(text, ["hooks"])) return text;
  for (const name of created.filter((name) => name !== "hooks" && !lists.includes(name))) {
    const property = find(text, [name])?.parent;
    if (property) text = remove(text, property);
  }
  return text;
}

/** turnlog's commands for one event. */
export function registeredCommands(text: string, event: string): string[] {
  const list = find(text, ["hooks", event]);
  return list ? ownHooks(list).flatMap((node) => stringsIn(node).filter(isHookCommand).slice(0, 1)) : [];
}

export function settingsValue(text: string): JsonObject {
  return getNodeValue(parse(text));
}

/** turnlog reads such a file, but a stricter parser gives up on all of it. */
export function findLooseSyntax(text: string): { syntax: LooseSyntax; place: string }[] {
  const firstError = (options: ParseOptions): ParseError | undefined => {
    const errors: ParseError[] = [];
    parseTree(text, errors, options);
    return errors[0];
  };
  const comment = firstError({ disallowComments: true, allowTrailingComma: true });
  const comma = firstError({});
  return [
    ...(comment ? [{ syntax: "comment", place: `on line ${lineOf(text, comment)}` } as const] : []),
    ...(comma
      ? [{ syntax: "trailing comma", place: `before the bracket on line ${lineOf(text, comma)}` } as const]
      : []),
  ];
}

function removeIfBare(original: string, names: readonly string[]): string {
  return names.reduce((text, name) => {
    const node = find(text, name.split("."));
    const isBare = node && /^(\{\s*\}|\[\s*\])$/.test(text.slice(node.offset, node.offset + node.length));
    return isBare ? remove(text, node.parent as Node) : text;
  }, original);
}

function removeHooks(original: string, isUnwanted: (event: string) => boolean): string {
  for (let text = original; ; ) {
    const hooks = find(text, ["hooks"]);
    const [unwanted] = (hooks?.type === "object" ? (hooks.children ?? []) : []).flatMap(({ children = [] }) =>
      children[1] && isUnwanted(children[0]?.value) ? ownHooks(children[1]) : [],
    );
    if (!unwanted) return text;
    text = remove(text, unwanted);
  }
}

/** A whole entry, or just turnlog's part of a group that the user has added other hooks to. */
function ownHooks(list: Node): Node[] {
  return (list.type === "array" ? (list.children ?? []) : []).flatMap((entry) => {
    const group = member(entry, "hooks");
    if (group && ownHooks(group).length < (group.children?.length ?? 0)) return ownHooks(group);
    return stringsIn(entry).some(isHookCommand) ? [entry] : [];
  });
}

function stringsIn(node: Node): string[] {
  return node.type === "string" ? [node.value] : (node.children ?? []).flatMap(stringsIn);
}

export function find(text: string, path: readonly string[]): Node | undefined {
  return path.reduce<Node | undefined>((node, name) => node && member(node, name), parse(text));
}

/** Of two members with one name, the last counts, as it does for the agent. */
function member(node: Node, name: string): Node | undefined {
  if (node.type !== "object") return undefined;
  return node.children?.findLast(({ children }) => children?.[0]?.value === name)?.children?.[1];
}

function parse(text: string): Node {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true });
  if (errors[0]) {
    throw new Error(
      `it is not valid JSON (${printParseErrorCode(errors[0].error)} on line ${lineOf(text, errors[0])})`,
    );
  }
  if (root?.type !== "object") throw new Error("it does not hold a JSON object");
  return root;
}

function lineOf(text: string, { offset }: ParseError): number {
  return text.slice(0, offset).split("\n").length;
}
