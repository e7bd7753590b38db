// A turn of a transcript as the laptop sends it, with times in seconds from one start.
import { admin, SECOND } from "../harness.ts";

const START = Date.parse("2026-03-01T10:00:00Z");

export const at = (seconds) => new Date(START + seconds * SECOND).toISOString();

export const said = (...texts) =>
  texts.map((text, index) => ({ text, ends_stop: index === texts.length - 1, iteration: 0 }));

export function told(agent, id, transcript = {}, more = {}) {
  return {
    ...{ hook_event_name: "turnlogTurnDetails", agent, generation_id: id, conversation_id: "chat", ...more },
    transcript: {
      ...{ generation_id: id, reader_version: 1, prompts: ["Why?"], messages: said("Done."), finished: true },
      ...{ usage: { input_tokens: 100 }, started_at: at(0), ended_at: at(20), stop_status: "completed", ...transcript },
    },
  };
}

export const backfill = async (turns, client = admin, headers = {}) =>
  (await client.call("POST", "/v1/backfill", { turns }, headers)).json;

export const all = (filters = {}) => admin.list({ status: "all", order: "asc", ...filters });

export const pairs = async (filters = {}) => (await all(filters)).map(({ prompt, response }) => [prompt, response]);

export function orders(items) {
  return items.length < 2
    ? [items]
    : items.flatMap((item, index) => orders(items.toSpliced(index, 1)).map((rest) => [item, ...rest]));
}
