// Cursor's transcripts have no ids, so the laptop makes one from a digest of the prompt: FILE@DIGEST-N. Where the prompt held a
// secret, that would confirm a guess at it. Such an id is stored as FILE@hidden-KEY-MAC-N, under a key that never leaves the
// server. It stays stable, and still tells apart two prompts that differ only in their secrets.
import { createHmac } from "node:crypto";
import { tableOf } from "../../../schema/agents/index.ts";
import type { Turn } from "../merge/turn.ts";

const PLAIN = /@[0-9a-f]{16}(?=-\d+$)/;
const HIDDEN = /@hidden-([0-9a-f]{4})-[0-9a-f]{16}(?=-\d+$)/;

export function isHiddenId(id: string): boolean {
  return HIDDEN.test(id);
}

/** Any other kind of id is returned as it is. */
export function hideId(id: string, key: string): string {
  const mac = (text: string): string => createHmac("sha256", key).update(text).digest("hex");
  return id.replace(PLAIN, () => `@hidden-${mac("").slice(0, 4)}-${mac(id).slice(0, 16)}`);
}

/** The turn's own ids that are made from a prompt which was masked. */
export function exposedIds({ agent, generation_id, reading, prompts }: Turn): string[] {
  if (!prompts[0]?.redactions || !tableOf(agent)?.transcriptMatch) return [];
  return [...new Set([generation_id, reading?.id ?? generation_id])].filter((id) => PLAIN.test(id));
}

export function hasIdToHide(turn: Turn): boolean {
  return exposedIds(turn).length > 0;
}

export function withIds(turn: Turn, change: (id: string) => string): Turn {
  const { generation_id, reading } = turn;
  return {
    ...turn,
    generation_id: change(generation_id),
    ...(reading && { reading: { ...reading, id: change(reading.id) } }),
  };
}

export function withHiddenIds(turn: Turn, key: string): Turn {
  return hasIdToHide(turn) ? withIds(turn, (id) => hideId(id, key)) : turn;
}

/** Whether these could be one id, as two servers have hidden it. */
export function mayBeSameId(a: string, b: string): boolean {
  const [x, y] = [HIDDEN.exec(a), HIDDEN.exec(b)];
  return x !== null && y !== null && x[1] !== y[1] && a.replace(HIDDEN, "") === b.replace(HIDDEN, "");
}
