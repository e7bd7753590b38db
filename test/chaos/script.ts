// The turns that a run fires, each with the exchange that it should become. No product code works that out.
import { CALL } from "../support/transcript-records.ts";
import { writeTranscript } from "../support/transcripts.ts";
import { turn, usage } from "../support/turn.ts";

const FLAVOURS = ["plain", "naïve 🙂\r\n\tindented ", "数据库连接", "'; DROP TABLE exchanges; --", "$(touch x) `y` \\"];
const SECRET = `ghp_${"c4".repeat(18)}`;
export const NEW_AGENTS = ["copilot", "opencode", "pi", "qwen"];
const KINDS = [
  ...Array(6).fill("whole"),
  "two responses",
  "interrupted",
  "abandoned",
  "follow-up",
  "stop only",
  "claude-code",
  ...["claude-code", "codex", "cursor", "gemini", ...NEW_AGENTS].map((agent) => `transcript of ${agent}`),
];
const MODELS = {
  "claude-code": "claude-opus-4-5",
  codex: "gpt-5.5",
  cursor: "gpt-5.5",
  gemini: "gemini-2.5-pro",
  copilot: "claude-sonnet-4.5",
  opencode: "claude-sonnet-4-5",
  pi: "claude-opus-4-5",
  qwen: "qwen3-coder-plus",
};
/** Their turns' ids are known here whoever stores them first, so they can be erased by id. */
const WITH_KNOWN_IDS = ["claude-code", "codex", "gemini"];
const CWD = "/srv/shop";
/** A turn in a transcript is dated this long before its first event. */
export const BEGUN_AGO_MS = 1000;

/** How far an event may stray from its place, counted in events. */
const SHUFFLE_REACH = 25;

function scriptTurn(random, { index, laptop, user, isLeaver }) {
  const kind = random.pick(KINDS);
  const [id, conversation] = [`turn-${index}`, `laptop-${laptop}-chat-${Math.floor(index / 40)}`];
  const hasSecret = random.chance(0.1);
  const prompt = `Question ${id}: ${random.pick(FLAVOURS)} ${hasSecret ? SECRET : ""}`;
  const answer = (part) => `Answer ${id}: ${part} ${random.pick(FLAVOURS)} ${"word ".repeat(random.below(600))}`;
  const expected = {
    ...{ generation_id: id, conversation_id: conversation, user, agent: "cursor", model: "gpt-5.5", project: "shop" },
    ...{
      stop_status: null,
      loop_count: null,
      usage: null,
      files_edited: [],
      tools: [],
      attachments: [],
      warnings: [],
      extra: {},
    },
  };
  const shown = { prompt: prompt.replace(SECRET, "[REDACTED:key]"), redactions: Number(hasSecret) };

  const [, agent] = kind.split("transcript of ");
  if (agent) {
    const texts = { prompt: prompt.trim(), response: answer(1).trim() };
    const scripted = transcribedTurn(agent, texts, { ...expected, ...shown, prompt: shown.prompt.trim() });
    // A member erases by id only what is there. Erasing a user, or what was only back-filled, leaves others their copies.
    const isAlwaysLive = agent === "claude-code" || agent === "gemini";
    const ways = [
      ...["conversation", "own conversation"],
      ...(WITH_KNOWN_IDS.includes(agent) ? ["id"] : []),
      ...(isAlwaysLive && !isLeaver ? ["own id"] : []),
    ];
    const erasedBy = random.chance(0.25) ? random.pick(ways) : null;
    const isCopied = !isLeaver && [null, "conversation", "own id"].includes(erasedBy) && random.chance(0.6);
    // Between two back-fills nothing tells the author, so such a copy has to be erased.
    const copy = isCopied ? (!isAlwaysLive || random.chance(0.5) ? "erased" : "kept") : null;
    return { ...scripted, erasedBy, copy };
  }

  if (kind === "claude-code") {
    const shared = { session_id: conversation, prompt_id: id, cwd: CWD };
    const response = answer(1);
    const events = [
      { half: "prompt", payload: { ...shared, hook_event_name: "UserPromptSubmit", prompt } },
      {
        half: "response",
        text: response,
        payload: { ...shared, hook_event_name: "Stop", last_assistant_message: response },
      },
    ];
    return {
      agent: kind,
      events,
      expected: { ...expected, ...shown, agent: kind, model: null, stop_status: "completed" },
    };
  }

  const t = turn({ generation_id: id, conversation_id: conversation, user_email: "not-believed@example.com" });
  if (kind === "stop only") return { events: [{ payload: t.stop() }], expected: null, id };
  const counters = usage(1000 + index, 10 + index);
  const responses = Array.from({ length: { "two responses": 2, interrupted: 0, abandoned: 0 }[kind] ?? 1 }, (_, part) =>
    answer(part),
  );
  const stops = { interrupted: ["error", "aborted"], abandoned: [] }[kind] ?? ["completed"];
  const loop_count = kind === "follow-up" ? 1 : 0;
  const files = Array.from({ length: random.chance(0.3) ? 2 : 0 }, (_, file) => `/home/dev/shop/${id}-${file}.ts`);
  const task = random.chance(0.1) ? `Task of ${id}` : null;
  return {
    task,
    events: [
      ...(kind === "follow-up" ? [] : [{ half: "prompt", payload: t.prompt(prompt) }]),
      ...files.map((path) => ({ payload: t.edit(path) })),
      ...(task ? [{ task, payload: t.delegation({ task }) }] : []),
      ...responses.map((text) => ({ half: "response", text, payload: t.response(text, counters) })),
      ...stops.map((status) => ({ payload: t.stop(status, { loop_count, ...usage(1, 1) }) })),
    ],
    expected: {
      ...expected,
      ...(kind === "follow-up" ? { prompt: null, redactions: 0 } : shown),
      ...(stops.length > 0 && { stop_status: stops.at(-1), loop_count }),
      usage: responses.length > 0 ? counters : null,
      files_edited: files,
    },
  };
}

/**
 * A turn that is also in a transcript, as a conversation of its own. `begin` writes that file, and any copy, before the first
 * event is fired. An agent without hooks, as Codex is here, has no payloads, so only a back-fill can bring those turns.
 */
function transcribedTurn(agent, { prompt, response }, shared) {
  const id = shared.generation_id;
  const conversation = `chat-of-${id}`;
  const commentary = `Looking into ${id}.`;
  const steps = [{ text: commentary, edit: `${id}.ts` }, { text: response }];
  const events = [
    { half: "prompt" },
    { half: "response", text: agent === "gemini" ? `${commentary}\n${response}` : response },
    ...(agent === "cursor" ? [{}] : []),
  ];
  const tokens = {
    ...Object.fromEntries(Object.entries(CALL).map(([name, count]) => [name, steps.length * count])),
    cache_write_tokens: ["claude-code", "opencode", "pi"].includes(agent) ? 200 : 0,
  };
  const expected = {
    ...{ ...shared, agent, conversation_id: conversation, model: MODELS[agent], stop_status: "completed" },
    commentary: agent === "gemini" ? null : commentary,
    files_edited: [`${CWD}/${id}.ts`],
    usage: tokens,
    ...{
      cursor: { usage: null, loop_count: 0, attachments: [{ type: "file", file_path: `${CWD}/notes.txt` }] },
      pi: { attachments: [{ type: "file", file_path: "/home/dev/shop/a.csv" }] },
    }[agent],
  };
  if (!WITH_KNOWN_IDS.includes(agent)) delete expected.generation_id;
  function begin(homes, { hasHooks }) {
    const at = Date.now() - BEGUN_AGO_MS;
    const [{ path }] = homes.map((home) =>
      writeTranscript(home, agent, [{ id, at, prompt, steps }], { conversation, cwd: CWD }),
    );
    const fields = { session_id: conversation, cwd: CWD, transcript_path: path };
    if (!hasHooks) return at;
    if (agent === "cursor") {
      const t = turn({
        generation_id: id,
        conversation_id: conversation,
        workspace_roots: [CWD],
        transcript_path: path,
      });
      [events[0].payload, events[1].payload] = [t.prompt(prompt), t.response(response)];
      events[2].payload = t.stop();
      // Its transcript tells only the minute.
      return at - (at % 60_000);
    }
    if (agent === "gemini") {
      const timestamp = new Date().toISOString();
      const payload = { ...fields, timestamp, hook_event_name: "AfterAgent", prompt, prompt_response: events[1].text };
      for (const event of events) event.payload = payload;
      expected.generation_id = `${conversation}@${timestamp}`;
      return at;
    }
    const ids = {
      "claude-code": { prompt_id: id },
      opencode: { turn_id: id },
      pi: { turn_id: `${conversation}@${at}` },
    };
    events[0].payload = { ...fields, ...ids[agent], hook_event_name: "UserPromptSubmit", prompt };
    events[1].payload = { ...fields, ...ids[agent], hook_event_name: "Stop", last_assistant_message: response };
    return at;
  }
  return { agent, events, expected, begin };
}

/** `firings` has each laptop's events in the order to fire them: shuffled, and some of them twice. */
export function writeScript(random, turnCount, users) {
  const turns = [];
  const placed = users.map(() => []);
  for (let index = 0; index < turnCount; index++) {
    const laptop = index % users.length;
    const scripted = scriptTurn(random, { index, laptop, user: users[laptop], isLeaver: laptop === users.length - 1 });
    turns.push(Object.assign(scripted, { user: users[laptop] }));
    for (const event of scripted.events) {
      event.turn = scripted;
      for (let copies = random.chance(0.1) ? 2 : 1; copies > 0; copies--) {
        placed[laptop].push({ event, place: placed[laptop].length + random.next() ** 3 * SHUFFLE_REACH });
      }
    }
  }
  const firings = placed.map((list) => list.sort((a, b) => a.place - b.place).map(({ event }) => event));
  return { turns, firings };
}
