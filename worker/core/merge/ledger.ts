import { TEXT_SEPARATOR } from "./half.ts";
import type { Text, Turn } from "./turn.ts";

/** `length` counts UTF-16 units, and so tells where the text lies in the joined half. */
export type TextEntry = Omit<Text, "text"> & { length: number };

/** A turn without its texts. With an exchange's `prompt` and `response`, it gives the turn back. */
export type Ledger = Omit<Turn, "prompts" | "responses"> & { prompts: TextEntry[]; responses: TextEntry[] };

export function toLedger(turn: Turn): Ledger {
  const entry = ({ text, ...rest }: Text): TextEntry => ({ ...rest, length: text.length });
  return { ...turn, prompts: turn.prompts.map(entry), responses: turn.responses.map(entry) };
}

export function fromLedger(ledger: Ledger, prompt: string | null, response: string | null): Turn {
  return {
    ...ledger,
    prompts: split(ledger.prompts, prompt ?? ""),
    responses: split(ledger.responses, response ?? ""),
  };
}

function split(entries: readonly TextEntry[], joined: string): Text[] {
  let start = 0;
  return entries.map(({ length, ...rest }) => {
    const text = joined.slice(start, start + length);
    if (length > 0) start += length + TEXT_SEPARATOR.length;
    return { ...rest, text };
  });
}
