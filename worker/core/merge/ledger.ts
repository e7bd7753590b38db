import { TEXT_SEPARATOR } from "./half.ts";
import { withMaskedDigests } from "./masked-digests.ts";
import type { Text, Turn } from "./turn.ts";

/** `length` counts UTF-16 units, and so tells where the text lies in the joined half. */
export type TextEntry = Omit<Text, "text"> & { length: number };

/** A turn without its texts. With an exchange's texts, it gives the turn back. */
export type Ledger = Omit<Turn, "prompts" | "responses" | "commentary"> & {
  prompts: TextEntry[];
  responses: TextEntry[];
  commentary?: TextEntry[];
};

export type JoinedTexts = { prompt: string | null; response: string | null; commentary?: string | null };

export function toLedger(turn: Turn): Ledger {
  const entry = ({ text, ...rest }: Text): TextEntry => ({ ...rest, length: text.length });
  const commentary = turn.commentary?.map(entry);
  return { ...turn, prompts: turn.prompts.map(entry), responses: turn.responses.map(entry), commentary };
}

export function fromLedger(ledger: Ledger, { prompt, response, commentary }: JoinedTexts): Turn {
  return withMaskedDigests({
    ...ledger,
    prompts: split(ledger.prompts, prompt ?? ""),
    responses: split(ledger.responses, response ?? ""),
    commentary: ledger.commentary && split(ledger.commentary, commentary ?? ""),
  });
}

function split(entries: readonly TextEntry[], joined: string): Text[] {
  let start = 0;
  return entries.map(({ length, ...rest }) => {
    const text = joined.slice(start, start + length);
    if (length > 0) start += length + TEXT_SEPARATOR.length;
    return { ...rest, text };
  });
}
