/** "1 event", "2,500 events". Not by `toLocaleString`, whose tables take a hook 20 ms to load. */
export function counted(count: number, noun: string): string {
  return `${String(count).replace(/\B(?=(?:\d{3})+$)/g, ",")} ${noun}${count === 1 ? "" : "s"}`;
}

/** Text from a server or a payload, made fit for one line of a terminal. */
export function oneLine(text: string, maxCharacters = 300): string {
  const line = text
    .replace(/\p{Bidi_Control}/gu, "")
    .replace(/[\p{Cc}\s]+/gu, " ")
    .trim();
  return line.length > maxCharacters ? `${line.slice(0, maxCharacters)}…` : line;
}

/** The laptop's file has only the laptop's commands. */
export const OPERATOR_COMMANDS =
  'Whoever runs the server makes a token with "node dist/cli.mjs token create NAME" in its checkout, ' +
  'or with "turnlog token create NAME" from the installed package.';
