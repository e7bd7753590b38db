// One loop that gets somewhere and one that does not.
import type { Story, StoryTurn } from "./story.ts";

type Step = Pick<StoryTurn, "response" | "edits" | "subagent">;
type Ending = { reason: string; detail: string };

/**
 * The turns of an `until` rule. Each follow-up carries the rule's message as its prompt, because a turn
 * with one half would be stored only half a minute after the demo starts.
 */
function until(task: string, promise: string, max: number, steps: Step[], ending: Ending): StoryTurn[] {
  return steps.map((step, index) => ({
    ...step,
    prompt: index === 0 ? task : `${task}\n\nWhen that is true, say <promise>${promise}</promise>.`,
    stop: "completed",
    loopCount: index,
    decision:
      index === steps.length - 1
        ? { rule: "until", action: "end", ...ending }
        : {
            rule: "until",
            action: "follow_up",
            reason: "promise_not_made",
            detail: `No promise after turn ${index + 1} of at most ${max}.`,
          },
  }));
}

const PROGRESS: Step[] = [
  {
    response: "`strict` is on, and shows 41 errors. I fixed the 17 in `tax.ts`.",
    edits: ["tsconfig.json", "src/tax.ts"],
  },
  {
    response: "Amounts that can be absent are now checked. 9 errors remain.",
    edits: ["src/invoice.ts", "src/refund.ts"],
  },
  {
    response: "The last errors were in the PDF export. The reviewer found one cast that hides a null.",
    edits: ["src/export-pdf.ts"],
    subagent: {
      subagent_type: "reviewer",
      description: "Review the strict-mode changes",
      task: "Review the diff for casts that only silence the compiler.",
      summary: "One finding: `refund.ts` casts `amount as number`, and a voided invoice has none.",
    },
  },
  {
    response: "The cast is gone, and `tsc` reports nothing.\n\n<promise>NO ERRORS</promise>",
    edits: ["src/refund.ts"],
  },
];

const SPINNING: Step[] = [
  { response: "The upload test times out, so I raised its limit to 30 seconds.", edits: ["test/upload.test.ts"] },
  { response: "It still times out. I wrapped the bucket's client in a retry.", edits: ["src/bucket.ts"] },
  ...[3, 4, 5].map((attempt) => ({
    response: `Attempt ${attempt}: the test still cannot reach the bucket. I will run it again.`,
  })),
];

export const LOOPS: Story[] = [
  {
    name: "stalled-loop",
    agent: "cursor",
    model: "demo-large",
    user: 4,
    project: "data-pipeline",
    minutesAgo: 95,
    turns: until("Make the flaky upload test pass.", "ALL GREEN", 20, SPINNING, {
      reason: "stalled",
      detail: "It stalled: 3 turns gave one response and edited nothing.",
    }),
  },
  {
    name: "healthy-loop",
    agent: "cursor",
    model: "demo-reasoner",
    user: 2,
    project: "billing",
    minutesAgo: 2 * 24 * 60 - 30,
    turns: until("Turn on TypeScript's strict mode and fix every error.", "NO ERRORS", 10, PROGRESS, {
      reason: "promise_made",
      detail: "The promise was made, after 4 turns.",
    }),
  },
];
