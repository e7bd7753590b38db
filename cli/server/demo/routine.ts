// A month of everyday questions, so that the demo's search, filters and chart have something to work on.
import { fenced, paragraphs, pick, type Story, type StoryTurn } from "./story.ts";

type Subject = { project: string; name: string; path: string };

export const SUBJECTS: Subject[] = [
  { project: "shop", name: "cartTotal", path: "src/cart.ts" },
  { project: "shop", name: "applyCoupon", path: "src/coupons.ts" },
  { project: "shop", name: "reserveStock", path: "src/stock.ts" },
  { project: "shop", name: "searchProducts", path: "src/catalogue.ts" },
  { project: "shop", name: "shippingQuote", path: "src/shipping.ts" },
  { project: "billing", name: "issueInvoice", path: "src/invoice.ts" },
  { project: "billing", name: "prorateRefund", path: "src/refund.ts" },
  { project: "billing", name: "taxRateFor", path: "src/tax.ts" },
  { project: "billing", name: "sendReminder", path: "src/reminders.ts" },
  { project: "data-pipeline", name: "loadOrders", path: "jobs/orders.ts" },
  { project: "data-pipeline", name: "compactEvents", path: "jobs/compact.ts" },
  { project: "mobile-app", name: "syncWishlist", path: "app/wishlist.ts" },
  { project: "mobile-app", name: "refreshSession", path: "app/session.ts" },
];

function retryQuestion(name: string): StoryTurn {
  const variants: StoryTurn[] = [
    {
      prompt: `Is it safe to retry ${name} after a timeout?`,
      response: "Not yet: a second call would do the work twice. Give each call a key, and store it with the result.",
    },
    {
      prompt: `Why does ${name} hammer the API during an outage?`,
      response: "Each retry comes at once, from every client. Wait twice as long each time, and add jitter.",
    },
    {
      prompt: `Which errors should ${name} retry?`,
      response: "Timeouts, 429 and 503. Any other 4xx will fail the same way again, so report it at once.",
    },
  ];
  return variants[name.length % variants.length] as StoryTurn;
}

const QUESTIONS: ((subject: Subject) => StoryTurn)[] = [
  ({ name, path }) => ({
    prompt: `Explain what ${name} does, briefly.`,
    response: `\`${name}\` in \`${path}\` has three steps:\n\n1. It checks its input.\n2. It loads what it needs in one query.\n3. It returns a result, and never throws.`,
  }),
  ({ name }) => ({
    prompt: `Write a test for ${name} with empty input.`,
    response: paragraphs(
      "The empty case had no test. This one passes:",
      fenced("ts", `test("${name} accepts nothing", async () => {\n  expect(await ${name}([])).toEqual([]);\n});`),
    ),
  }),
  ({ name }) => retryQuestion(name),
  ({ name, path }) => ({
    prompt: `The profiler blames ${path}. What is slow?`,
    response: paragraphs(
      `\`${name}\` makes one query for each item. Fetch them together:`,
      fenced("ts", "const rows = await db.items.findMany({ id: { in: ids } });"),
    ),
    edits: [path],
  }),
  ({ name, path }) => ({
    prompt: `Who last changed ${name}, and why?`,
    response: paragraphs("This shows each commit that touched it:", fenced("sh", `git log -L ":${name}:${path}"`)),
  }),
  ({ name }) => ({
    prompt: `The ${name} test fails around midnight. Why?`,
    response: "It compares a local date with one in UTC. Pass the clock in as an argument, and fix it in the test.",
  }),
  ({ name, path }) => ({
    prompt: `Review my change to ${path}.`,
    response: `It reads well. Two things:\n\n- **An error is swallowed** in \`${name}\`, so a failure looks like success.\n- The migration has no way back.`,
  }),
  ({ name }) => ({
    prompt: `Write a commit message for the ${name} fix.`,
    response: fenced("text", `Round once in ${name}\n\nRounding each step lost a cent on long lists.`),
  }),
];

const SETUPS: Pick<Story, "user" | "agent" | "model">[] = [
  { user: 1, agent: "cursor", model: "demo-large" },
  { user: 1, agent: "cursor", model: "demo-large" },
  { user: 1, agent: "cursor", model: "demo-fast" },
  { user: 2, agent: "claude-code", model: "demo-large" },
  { user: 2, agent: "cursor", model: "demo-reasoner" },
  { user: 3, agent: "cursor", model: "demo-fast" },
  { user: 3, agent: "gemini", model: "demo-fast" },
  { user: 4, agent: "codex", model: "demo-reasoner" },
  { user: 4, agent: "cursor", model: "demo-large" },
  { user: 5, agent: "windsurf", model: "demo-fast" },
];

/** Conversations on each day, from yesterday back: use that grows, with a lull each week. */
const BY_DAY = [4, 3, 4, 3, 1, 0, 3, 3, 2, 3, 2, 0, 1, 2, 3, 2, 2, 2, 0, 0, 2, 1, 2, 1, 1, 0, 0, 1, 1];

export function routineStories(): Story[] {
  const asked = new Map<Subject, number>();
  const days = BY_DAY.flatMap((count, index) => Array.from({ length: count }, () => index + 1));
  return days.flatMap((daysAgo, index) => {
    const name = `routine-${index + 1}`;
    const subject = SUBJECTS[(index * 5) % SUBJECTS.length];
    const setup = SETUPS[(index * 3) % SETUPS.length];
    if (!subject || !setup) return [];
    // Each subject goes round the questions from a start of its own, so that no prompt comes twice.
    const first = asked.get(subject) ?? SUBJECTS.indexOf(subject);
    const length = 1 + pick(name, 2);
    asked.set(subject, first + length);
    const turns = Array.from({ length }, (_, step) => QUESTIONS[(first + step) % QUESTIONS.length]?.(subject) ?? []);
    const minutesAgo = daysAgo * 24 * 60 + pick(`${name} time`, 120);
    const git = ["claude-code", "codex"].includes(setup.agent) && { branch: "main" };
    return { name, ...setup, ...git, project: subject.project, minutesAgo, turns: turns.flat() };
  });
}
