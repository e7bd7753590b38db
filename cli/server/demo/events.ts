import { LOOP_DECISION_EVENT } from "../../../schema/event.ts";
import { SECOND } from "../../../schema/time.ts";
import { detailsOf } from "./details.ts";
import { type DemoAgent, pick, type Scene, type Story } from "./story.ts";

type Payload = Record<string, unknown>;

export type DemoEvent = { agent: DemoAgent; user: number; at: number; payload: Payload };

/** Payloads, each with how far through the turn it is sent, from 0 to 1. */
type Timed = [progress: number, payload: Payload][];

export function userName(user: number): string {
  return `demo-${user}@example.com`;
}

export function eventsOf(story: Story, now: number): DemoEvent[] {
  const conversation = `demo-${story.name}`;
  let start = now - story.minutesAgo * 60 * SECOND;
  return story.turns.flatMap((turn, index) => {
    const generation = `${conversation}-${index + 1}`;
    const length = (14 + pick(generation, 70) + (turn.subagent ? 40 : 0)) * SECOND;
    const scene = { story, turn, conversation, generation, root: `/demo/${story.project}` };
    const timed = story.isBackfilled ? [] : PAYLOADS[story.agent](scene);
    if (story.branch) timed.push(...detailsOf(scene, start, start + length).map((details): Timed[0] => [1, details]));
    const events = timed.map(([progress, payload]) => ({
      agent: story.agent,
      user: story.user,
      at: Math.round(start + progress * length),
      payload,
    }));
    start += length + (story.turns[index + 1]?.loopCount ? 2 : 100 + (story.pauseMinutes ?? 0) * 60) * SECOND;
    return events;
  });
}

function cursor({ story, turn, conversation, generation, root }: Scene): Timed {
  const { prompt, response, edits = [], stop, loopCount = 0, subagent, decision } = turn;
  const event = (name: string, fields: Payload): Payload => ({
    hook_event_name: name,
    conversation_id: conversation,
    generation_id: generation,
    model: story.model,
    cursor_version: "3.12.17",
    workspace_roots: [root],
    user_email: userName(story.user),
    ...fields,
  });
  const input = 9000 + pick(`${generation} in`, 16_000) + loopCount * 11_000;
  const usage = {
    input_tokens: input,
    output_tokens: 200 + (response?.length ?? 0) + pick(`${generation} out`, 900) * (edits.length + 1),
    cache_read_tokens: Math.round(input * 0.7),
    cache_write_tokens: 0,
  };
  const timed: Timed = [[0, event("beforeSubmitPrompt", { prompt })]];
  if (subagent) timed.push([0.6, event("subagentStop", { ...subagent, status: "completed", duration_ms: 24_000 })]);
  for (const path of edits) timed.push([0.8, event("afterFileEdit", { file_path: `${root}/${path}`, edits: [] })]);
  if (response) timed.push([1, event("afterAgentResponse", { text: response, ...usage })]);
  if (stop) timed.push([1, event("stop", { status: stop, loop_count: loopCount })]);
  if (decision) timed.push([1, event(LOOP_DECISION_EVENT, decision)]);
  return timed;
}

function promptAndStop({ turn, conversation, root }: Scene, own: Payload): Timed {
  const shared = { session_id: conversation, cwd: root, ...own };
  return [
    [0, { hook_event_name: "UserPromptSubmit", ...shared, prompt: turn.prompt }],
    [1, { hook_event_name: "Stop", ...shared, last_assistant_message: turn.response }],
  ];
}

/** Gemini's turn id is made from `timestamp`, so the demo gives it one that does not move. */
function gemini({ turn, conversation, generation, root }: Scene): Timed {
  const timestamp = new Date(Date.UTC(2026, 0, 1) + pick(generation, 2 ** 31)).toISOString();
  const texts = { prompt: turn.prompt, prompt_response: turn.response };
  return [[1, { hook_event_name: "AfterAgent", session_id: conversation, cwd: root, timestamp, ...texts }]];
}

function windsurf({ story, turn, conversation, generation }: Scene): Timed {
  const shared = { trajectory_id: conversation, execution_id: generation, model_name: story.model };
  return [
    [0, { agent_action_name: "pre_user_prompt", ...shared, tool_info: { user_prompt: turn.prompt } }],
    [1, { agent_action_name: "post_cascade_response", ...shared, tool_info: { response: turn.response } }],
  ];
}

const PAYLOADS: Record<DemoAgent, (scene: Scene) => Timed> = {
  cursor,
  "claude-code": (scene) => promptAndStop(scene, { prompt_id: scene.generation }),
  codex: (scene) => promptAndStop(scene, { turn_id: scene.generation, model: scene.story.model }),
  gemini,
  windsurf,
};
