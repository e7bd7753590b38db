import type { ExchangePage } from "../../../schema/api/exchange.ts";
import { MINUTE } from "../../../schema/time.ts";
import { VERSION } from "../../../schema/version.ts";
import { ApiFailure, ServerApi } from "../../common/server-api.ts";
import { type DemoEvent, eventsOf, userName } from "./events.ts";
import { FEATURED } from "./featured.ts";
import { LONG } from "./long.ts";
import { LOOPS } from "./loops.ts";
import { routineStories } from "./routine.ts";
import type { Story } from "./story.ts";

const AT_ONCE = 8;

/** The laptop that reports a backlog, so that the status page has one to show. */
const BEHIND = { user: 5, backlog: 240 };

/** Sent after all else, so a store that has it has everything. */
const LAST: Story = {
  name: "welcome",
  agent: "cursor",
  model: "demo-fast",
  user: 1,
  project: "shop",
  minutesAgo: 3,
  turns: [
    {
      prompt: "What am I looking at?",
      response:
        "A demo of turnlog. Every turn in it is synthetic, and it is kept apart from your own store.\n\n" +
        "- Search for `cartTotal`, `cafe` or `订单`.\n- Search for `flaky` to see a loop that stalled.\n" +
        '- Ask a question in plain words, or search for `"rounding before the discount"` in a long conversation.\n' +
        "- Choose a file's name under a response for its history, and Usage for the cost.\n- Press `?` for the keys.",
    },
  ],
};

/** What the status page is for: an event that turnlog does not know, and one whose id field was renamed. */
function trouble(now: number): { unknown: DemoEvent; refused: DemoEvent } {
  const event = (payload: DemoEvent["payload"]): DemoEvent => ({ agent: "cursor", user: 3, at: now, payload });
  return {
    unknown: event({ hook_event_name: "afterDemoEvent", conversation_id: "demo-trouble" }),
    refused: event({ hook_event_name: "beforeSubmitPrompt", demo_turn_key: "1", prompt: "A synthetic fault" }),
  };
}

/** Fills a server with synthetic turns, through the ingest route. A store that has them is left as it is. */
export async function fillDemo(url: string, token: string): Promise<void> {
  const api = new ServerApi({ url, token });

  async function send({ agent, user, at, payload }: DemoEvent): Promise<void> {
    const backlog = user === BEHIND.user ? BEHIND.backlog : 0;
    const headers = {
      "Turnlog-Captured-At": new Date(at).toISOString(),
      "Turnlog-User": userName(user),
      "Turnlog-Sender": `id=demo-laptop-${user}; machine=demo-laptop-${user}; version=${VERSION}; backlog=${backlog}`,
    };
    await api.send({ method: "POST", path: `/v1/events?agent=${agent}`, headers, body: JSON.stringify(payload) });
  }

  async function storedStartOf({ name }: Story): Promise<string | undefined> {
    const found = await api.send({
      method: "GET",
      path: `/v1/exchanges?conversation_id=demo-${name}&order=asc&limit=1`,
    });
    return (JSON.parse(found.text) as ExchangePage).exchanges[0]?.started_at;
  }

  if (await storedStartOf(LAST)) return;
  // After a start that was cut short, every turn is sent with the times that it had then.
  const begun = await storedStartOf(LONG);
  const now = begun ? Date.parse(begun) + LONG.minutesAgo * MINUTE : Date.now();
  // The lanes draw from one iterator, so each story is sent once.
  const stories = [LONG, ...FEATURED, ...LOOPS, ...routineStories()].values();
  async function lane(): Promise<void> {
    for (const story of stories) for (const event of eventsOf(story, now)) await send(event);
  }
  await Promise.all(Array.from({ length: AT_ONCE }, lane));

  const { unknown, refused } = trouble(now);
  await send(unknown);
  await send(refused).catch((error: unknown) => {
    if (!(error instanceof ApiFailure && error.status === 422)) throw error;
  });
  for (const event of eventsOf(LAST, now)) await send(event);
}
