// A conversation of some weeks, too long for one page of the reader, as a back-fill would bring it.
import { SUBJECTS } from "./routine.ts";
import type { Story, StoryTurn } from "./story.ts";

const STEPS: ((name: string, path: string) => StoryTurn)[] = [
  (name) => ({
    prompt: `Does ${name} use floats for money?`,
    response: `Yes. \`${name}\` adds dollars as floats, so a long list can be a cent off.`,
  }),
  (name, path) => ({
    prompt: `Move ${name} to whole cents.`,
    commentary: [`I'll read \`${path}\` and its callers first.`],
    response: `\`${name}\` now takes and returns cents. It does the rounding before the discount, and only once.`,
    edits: [path],
  }),
  (name, path) => ({
    prompt: `Cover half a cent in the tests of ${name}.`,
    response: "I added two cases. Half a cent goes to the even neighbour, so the errors cancel out.",
    edits: [path.replace(/^\w+\/(.*)\.ts$/, "test/$1.test.ts")],
  }),
  (name, path) => ({
    prompt: `Do the callers of ${name} still pass dollars?`,
    response: "One did. It converts at the edge now, and the type `Cents` keeps the two apart.",
    edits: [path, "src/money.ts"],
  }),
];

const SHOP = SUBJECTS.filter(({ project }) => project === "shop");
const VARIANTS = ["", "ForGuests", "InBulk", "Preview"];

export const LONG: Story = {
  name: "whole-cents",
  agent: "claude-code",
  model: "demo-large",
  user: 2,
  project: "shop",
  branch: "money-in-cents",
  isBackfilled: true,
  minutesAgo: 19 * 24 * 60,
  pauseMinutes: 5 * 60,
  turns: VARIANTS.flatMap((variant) =>
    SHOP.flatMap(({ name, path }) => STEPS.map((step) => step(name + variant, path))),
  ),
};
