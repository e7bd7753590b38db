// What a laptop would add to a story's turn from the agent's transcript and from git.
import { createHash } from "node:crypto";
import { TurnBuilder } from "../../../hook/agents/kit/turn-builder.ts";
import { transcriptOf } from "../../../hook/sync/details.ts";
import type { Origin } from "../../../schema/transcript-turn.ts";
import { TURN_DETAILS_EVENT, type TurnDetails } from "../../../schema/turn-details.ts";
import { pick, type Scene, type StoryTurn } from "./story.ts";

/** The turn's own details, and its subagent's. */
export function detailsOf(
  { story, turn, conversation, generation, root }: Scene,
  start: number,
  end: number,
): TurnDetails[] {
  const { agent, model, project, branch = null } = story;
  const head = createHash("sha1").update(generation).digest("hex");
  const checkout = { root, project, repo: `git.example.com/demo/${project}`, branch, head };

  function detailsFor(id: string, origin: Origin, said: StoryTurn, from: number, to: number): TurnDetails {
    const ids = { generation_id: id, conversation_id: conversation, hooks_know_id: origin === "user" };
    const builder = new TurnBuilder({ ...ids, agent, origin, model, cwd: root }, from);
    builder.ask(said.prompt);
    for (const text of [...(said.commentary ?? []), said.response ?? ""]) builder.at(to).say(text);
    builder.edit(said.edits ?? []);
    const input = 12_000 + pick(`${id} in`, 30_000);
    builder.spend(id, {
      input_tokens: input,
      output_tokens: 300 + pick(`${id} out`, 900),
      cache_read_tokens: Math.round(input * 0.7),
      cache_write_tokens: 0,
      cache_write_1h_tokens: 0,
    });
    return {
      hook_event_name: TURN_DETAILS_EVENT,
      agent,
      generation_id: id,
      conversation_id: conversation,
      user_email: null,
      workspace_roots: [root],
      checkout,
      problem: null,
      transcript: transcriptOf(builder.build(true), 1),
    };
  }

  const own = detailsFor(generation, "user", turn, start, end);
  if (!turn.subagent) return [own];
  const task = { prompt: turn.subagent.task, response: turn.subagent.summary };
  return [own, detailsFor(`${generation}-subagent`, "subagent", task, start + 5000, start + 29_000)];
}
