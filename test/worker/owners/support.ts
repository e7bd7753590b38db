// One turn, and each way in which a laptop can send it.
import { exchangeIdOf } from "../../../worker/core/text/digest.ts";
import { turn } from "../../support/turn.ts";
import { at, backfill, said, told } from "../details/support.ts";
import { admin } from "../harness.ts";
import { signIn } from "../people/sessions.ts";

/** A member with a browser, and a laptop that has their own token or names them through a shared one. */
export async function member(token = "personal") {
  const browser = await signIn();
  const { user } = browser;
  const laptop = await admin.mint("ingest", token === "personal" ? user : undefined);
  return { user, browser, laptop, headers: token === "personal" ? {} : { "turnlog-user": user } };
}

/** Claude Code's hooks and history share an id. Cursor's and Gemini CLI's do not. */
export function scripted(
  agent,
  { chat = crypto.randomUUID(), start = 0, prompt = "Why?", answer = "Because.", hookDelay = 0.01, ...more } = {},
) {
  const end = start + 20;
  const id = agent === "gemini" ? `${chat}@${at(end + hookDelay)}` : `${chat}-hooks-${start}`;
  const history = agent === "claude-code" ? id : `${chat}-read-${start}`;
  const cursor = turn({ conversation_id: chat, generation_id: id, user_email: null });
  const claude = { session_id: chat, prompt_id: id };
  const events = {
    cursor: [cursor.prompt(prompt), cursor.response(answer)],
    "claude-code": [
      { ...claude, hook_event_name: "UserPromptSubmit", prompt },
      { ...claude, hook_event_name: "Stop", last_assistant_message: answer },
    ],
    gemini: Array(2).fill({
      hook_event_name: "AfterAgent",
      session_id: chat,
      timestamp: at(end + hookDelay),
      prompt,
      prompt_response: answer,
    }),
  }[agent];
  const transcript = {
    generation_id: history,
    prompts: [prompt],
    messages: said(answer),
    started_at: at(start),
    ended_at: agent === "cursor" ? null : at(end),
    ...more,
  };
  const details = (under) => told(agent, under, transcript, { conversation_id: chat });
  const send = ({ laptop, headers }, event, seconds) =>
    laptop.send(event, { headers, at: at(seconds), query: `?agent=${agent}` });
  const ways = {
    prompt: (person) => send(person, events[0], agent === "gemini" ? end + hookDelay : start),
    response: (person) => send(person, events[1], end + hookDelay),
    hooks: (person) => ways.prompt(person).then(() => ways.response(person)),
    details: (person) => send(person, details(id), end + 1),
    backfill: ({ laptop, headers }) => backfill([details(more.generation_id ?? history)], laptop, headers),
    stop: (person) => send(person, { hook_event_name: "stop", generation_id: id, status: "error" }, end),
    delegation: (person) => send(person, cursor.delegation({ task: "Map the module" }), start + 5),
  };
  return { ...ways, chat, ids: [id, history].map((one) => exchangeIdOf(agent, one)) };
}

export const erase = ({ browser }, target) => browser.call("DELETE", `/v1/exchanges${target}`);

export const pairsOf = async ({ browser }) =>
  (await browser.list({ status: "all", order: "asc" })).map(({ prompt, response }) => [prompt, response]);
