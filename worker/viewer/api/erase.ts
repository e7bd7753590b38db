import type { ErasureResult } from "../../../schema/api/outcomes.ts";
import { type Api, withQuery } from "./client.ts";

/** Each request erases a part, so it is repeated until the server is done. */
export async function eraseAll(api: Api, subject: { user: string } | { conversation_id: string }): Promise<void> {
  const path = withQuery("/v1/exchanges", subject);
  for (let isDone = false; !isDone; ) isDone = (await api.change<ErasureResult>("DELETE", path)).done;
}
