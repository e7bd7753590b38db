// Capture for an agent that lists its hooks in a JSON file, each event's entries at `hooks.EVENT`.
import type { JsonObject } from "../../../schema/decode.ts";
import type { Capture, CaptureCheck, CaptureFile, Commands } from "../agent.ts";
import {
  findLooseSyntax,
  type LooseSyntax,
  register,
  registeredCommands,
  settingsValue,
  unregister,
} from "./hook-entries.ts";

/** An agent's settings file, with turnlog's entries in it. */
export type Settings = { path: string; value: JsonObject };

/** A sentence that also says what to do, or null if all is well. */
type Finder = (settings: Settings) => string | null;

export type JsonHooks = Omit<Capture, "install" | "uninstall" | "check" | "findLoopLimit"> & {
  /** The entry that makes the agent run `command`. */
  entry: (command: string, event: string) => JsonObject;
  /** Top-level members that the file must have. */
  required?: JsonObject;
  /** What makes the agent ignore its settings without a word. */
  rejectedSyntax?: readonly LooseSyntax[];
  /** See `CaptureCheck`. */
  findObstacle?: Finder;
  findMissingTrust?: Finder;
  findRisk?: Finder;
  findLoopLimit?: (settings: Settings, turns: number) => string | null;
};

export function jsonHooks(table: JsonHooks): Capture {
  const entryOf = (event: string, command: string): JsonObject => {
    const matcher = table.events[event]?.matcher;
    return { ...(matcher && { matcher }), ...table.entry(command, event) };
  };
  return {
    ...table,
    install(text, commands, created) {
      const entries = Object.entries(commands).map(([event, command]) => [event, entryOf(event, command)]);
      return register(text ?? "{}\n", Object.fromEntries(entries), table.required, created);
    },
    uninstall(text, created) {
      const rest = unregister(text, created ?? Object.keys(table.events).map((event) => `hooks.${event}`));
      return { text: rest, isEmpty: rest.trim() === "{}" };
    },
    check: (file, commands) => check(table, file, commands),
    findLoopLimit: ({ path, text }, turns) =>
      table.findLoopLimit?.({ path, value: settingsValue(text) }, turns) ?? null,
  };
}

function check(table: JsonHooks, { path, bom, text }: CaptureFile, commands: Commands): CaptureCheck {
  const settings: Settings = { path, value: settingsValue(text) };
  const loose = [
    ...(bom ? [{ syntax: "byte order mark", place: "at its start" } as const] : []),
    ...findLooseSyntax(text),
  ];
  const fatal = loose.find(({ syntax }) => table.rejectedSyntax?.includes(syntax));
  const comma = loose.find((each) => each.syntax === "trailing comma" && each !== fatal);
  const risks = [
    table.findRisk?.(settings),
    comma &&
      `The settings have a trailing comma ${comma.place}, for which the agent may ignore the whole file. Remove it.`,
  ];
  return {
    lacking: [
      ...Object.keys(table.required ?? {}).filter((name) => !(name in settings.value)),
      ...Object.keys(commands).filter((event) => !registeredCommands(text, event).includes(commands[event] ?? "")),
    ],
    obstacle: fatal
      ? `It has a ${fatal.syntax} ${fatal.place}, for which the agent ignores the whole file. Remove that.`
      : (table.findObstacle?.(settings) ?? null),
    missingTrust: table.findMissingTrust?.(settings) ?? null,
    risks: risks.filter((risk) => typeof risk === "string"),
  };
}
