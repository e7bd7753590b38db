// "yes" and "3" explain nothing by themselves, and nor does a task that an agent gave its subagent. What led to them does.
import type { Exchange } from "../api/exchange.ts";

const SHORT_PROMPT_CHARACTERS = 30;
/** How many earlier exchanges of the conversation to look through. */
export const LOOKED_BACK = 20;
const MOST_SHOWN = 3;

type Asking = Pick<Exchange, "id" | "prompt" | "origin" | "conversation_id">;

export function needsContext({ prompt, origin, conversation_id }: Asking): boolean {
  const isShort = (prompt ?? "").trim().length < SHORT_PROMPT_CHARACTERS;
  return conversation_id !== null && (isShort || origin !== "user");
}

/**
 * The person's earlier prompts, back to the last that needs no context. `upToIt` is newest first, and the result oldest
 * first.
 */
export function askedBefore<Earlier extends Asking>({ id }: Asking, upToIt: readonly Earlier[]): Earlier[] {
  const typed = upToIt.filter((one) => one.id !== id && one.origin === "user" && one.prompt !== null);
  const plain = typed.findIndex((one) => !needsContext(one));
  const chain = plain === -1 ? typed : typed.slice(0, plain + 1);
  return chain.filter((_, index) => index < MOST_SHOWN - 1 || index === chain.length - 1).reverse();
}
