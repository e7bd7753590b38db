import { beforeAll, expect, test } from "vitest";
import { usage } from "../support/turn.ts";
import {
  downloaded,
  eventually,
  importLines,
  inBrowser,
  isInView,
  PHONE,
  problem,
  settled,
  textsOf,
} from "./browser.ts";

const ID = "a/b?c#d %e 会話";
const LINK = `#/conversations/${encodeURIComponent(ID)}`;
const THEMES = "The theme of the other thesis is there, before the rest.\n\n".repeat(300);
const RESPONSES = {
  21: "A quokka lives here.",
  240: "A quokka again.",
  260: `${THEMES}Do the rounding before the **discount**.\n\n${THEMES}Yes: rounding before the discount, in src/cart/total.ts.`,
  ...Object.fromEntries([221, 222, 223, 224].map((number) => [number, "Still failing."])),
};

/** Turns 221 to 224 are a loop that stalled. The last was asked in December, and the others in November. */
function turnNumber(number) {
  return {
    conversation_id: ID,
    generation_id: `turn-${number}`,
    model: "flat",
    prompt: `Question ${number}.`,
    response: RESPONSES[number] ?? `## Part\n\n- ${"Filler. ".repeat(40)}\n- More`,
    started_at: new Date(Date.UTC(2025, number === 300 ? 11 : 10, 10, 10, number)).toISOString(),
    usage: usage(1000, 100),
    stop_status: "completed",
    loop_count: number > 221 && number <= 224 ? number - 221 : 0,
    files_edited: number === 120 ? ["/home/dev/shop/src/cart/total.ts"] : [],
    workspace_roots: ["/home/dev/shop"],
  };
}

const exchange = (page, number) => page.locator(".exchange", { hasText: `Question ${number}.` });
const focusedPrompt = (page) => textsOf(page, ".exchange:focus .prompt");
const loadedNumbers = async (page) =>
  (await page.locator(".prompt").allTextContents()).map((text) => Number(/\d+/.exec(text)));
const from = (first, count) => Array.from({ length: count }, (_, index) => first + index);
const marked = (page) => eventually(() => page.evaluate(() => [...(CSS.highlights.get("match") ?? [])].map(String)));

/** The exchange whose current match one can see. */
function atMatch(page) {
  return eventually(() =>
    page.evaluate(() => {
      const [range] = CSS.highlights.get("current-match") ?? [];
      const box = range?.getClientRects()[0];
      const seen = box && document.elementFromPoint(box.left + 2, box.top + 5);
      return seen?.contains(range.startContainer) && seen.closest(".exchange").querySelector(".prompt").textContent;
    }),
  );
}

function suite(rig) {
  const linkTo = async (number) => `#/exchanges/${(await rig.server.stored(`turn-${number}`)).id}`;

  beforeAll(async () => {
    for (const first of [1, 151]) await importLines(rig.server, from(first, 150).map(turnNumber));
  });

  test("a hit in turn 21 and then one in turn 240 each open among their neighbours", async () => {
    const page = await rig.open("#/exchanges?q=quokka");
    await page.locator(".row", { hasText: "Question 21." }).click();
    await atMatch(page).toBe("Question 21.");
    await page.locator(".row", { hasText: "Question 240." }).click();
    await atMatch(page).toBe("Question 240.");
    await isInView(exchange(page, 240)).toBe(true);
    expect(await loadedNumbers(page)).toEqual(from(215, 50));
    await textsOf(page, ".position").toEqual(["240 of 300"]);
    await textsOf(page, ".more").toEqual(["214 earlier exchanges", "36 later exchanges"]);
  });

  test.for([
    ["desktop", {}],
    ["phone", PHONE],
  ])("Stalled loop leads to the timeline of a loop at turn 221: %s", async ([, options]) => {
    const page = await rig.open(LINK, options);
    await page.getByRole("button", { name: "Stalled loop" }).click();
    await isInView(page.locator(".loop.is-stalled:focus")).toBe(true);
    await page.locator(".step > a").nth(2).click();
    await focusedPrompt(page).toEqual(["Question 223."]);
  });

  test("r, a reload and Back keep the place at turn 221, and the end is one key away", async () => {
    const page = await rig.open(LINK);
    await page.getByRole("button", { name: "Stalled loop" }).click();
    await page.locator(".step > a").first().click();
    await page.locator(".reader-pane").evaluate((pane) => pane.scrollBy(0, 30));
    const top = async () => Math.round((await exchange(page, 221).boundingBox()).y);
    await eventually(() => page.evaluate(() => history.state?.place.offset)).toBeLessThan(100);
    const before = await top();

    await Promise.all([page.waitForResponse(/around=/), page.keyboard.press("r")]);
    await settled(page);
    expect(await top()).toBeCloseTo(before, -0.5);
    await page.reload();
    await eventually(top).toBeCloseTo(before, -0.5);
    await page.keyboard.press("3");
    await page.locator(".tiles, .state").first().waitFor();
    await page.goBack();
    await eventually(top).toBeCloseTo(before, -0.5);

    await page.keyboard.press("G");
    await focusedPrompt(page).toEqual(["Question 300."]);
    await isInView(exchange(page, 300)).toBe(true);
    await page.keyboard.press("Home");
    await isInView(exchange(page, 1)).toBe(true);
    await page.getByRole("button", { name: "Go to the end" }).click();
    await textsOf(page, ".position").toEqual(["300 of 300"]);
  });

  test("a phrase late in a long answer opens at its match, with next and previous, and marks nothing else", async () => {
    const page = await rig.open(`#/exchanges?q=${encodeURIComponent('"rounding before the discount"')}`);
    await page.locator(".row").click();
    await atMatch(page).toBe("Question 260.");
    await marked(page).toEqual(Array(2).fill("rounding before the discount"));
    await textsOf(page, ".match-count").toEqual(["Match 1 of 2"]);
    await page.getByRole("button", { name: "Next match" }).click();
    await textsOf(page, ".match-count").toEqual(["Match 2 of 2"]);
    await atMatch(page).toBe("Question 260.");
    await page.keyboard.press("M");
    await textsOf(page, ".match-count").toEqual(["Match 1 of 2"]);
  });

  test("of several words, the rarest is where it opens", async () => {
    const page = await rig.open(`${await linkTo(260)}?q=the+discount+`);
    await atMatch(page).toBe("Question 260.");
    expect(await page.evaluate(() => String([...CSS.highlights.get("current-match")]))).toBe("discount");
  });

  test("a path opens at its match, and the next match may lie in a part that is not loaded", async () => {
    const page = await rig.open(`${await linkTo(260)}?q=cart/total.ts`);
    await atMatch(page).toBe("Question 260.");
    await textsOf(page, ".match-count").toEqual(["Match 2 of 2"]);
    await page.keyboard.press("M");
    await atMatch(page).toBe("Question 120.");
    await marked(page).toEqual(["cart/total.ts"]);
    await page.keyboard.press("M");
    await atMatch(page).toBe("Question 260.");
  });

  test("the heading has the whole conversation's title and totals, wherever one is", async () => {
    const page = await rig.open(await linkTo(150));
    await textsOf(page, ".reader-heading h2").toEqual(["Question 1."]);
    await textsOf(page, ".reader-heading .facts > span").toEqual(["300 exchanges", "300K in · 30K out", "$3.30"]);
    await isInView(page.locator(".reader-heading")).toBe(true);
  });

  test("November lists a conversation that was resumed in December", async () => {
    const page = await rig.open("#/conversations?since=2025-11-01&until=2025-11-30");
    await textsOf(page, ".row-title").toEqual(["Question 1."]);
    await page.getByLabel("First day").fill("2025-11-20");
    await page.getByText("No conversation matches").waitFor();
  });

  test("n and p walk past both ends of what is loaded", async () => {
    // Pages of four, and nothing loads for merely being in view.
    const prepare = async (page) => {
      await page.addInitScript(() => {
        IntersectionObserver.prototype.observe = () => {};
      });
      await page.route(/limit=50/, (route) => route.continue({ url: route.request().url().replace("=50", "=4") }));
    };
    const page = await rig.open(await linkTo(100), { prepare });
    await isInView(exchange(page, 100)).toBe(true);
    for (const [key, numbers] of Object.entries({ n: from(101, 3), p: from(96, 7).reverse() })) {
      for (const number of numbers) {
        await page.keyboard.press(key);
        await focusedPrompt(page).toEqual([`Question ${number}.`]);
      }
    }
    expect(await loadedNumbers(page)).toEqual(from(94, 12));
  });

  test("scrolling loads in both directions without moving the text, and a failed page can be tried again", async () => {
    const page = await rig.open(await linkTo(150));
    await isInView(exchange(page, 150)).toBe(true);
    const held = Promise.withResolvers();
    await page.route(/before=/, held.resolve, { times: 1 });
    await page.locator(".reader-pane").evaluate((pane) => pane.scrollTo(0, 0));
    const earlier = await held.promise;
    const before = await exchange(page, 125).boundingBox();
    await earlier.continue();
    await exchange(page, 123).locator(".response .prose").waitFor();
    expect((await exchange(page, 125).boundingBox()).y).toBeCloseTo(before.y, -0.5);

    await page.route(/cursor=/, (route) => route.fulfill(problem(503, "unavailable", "Not now.")), { times: 1 });
    await page.locator(".reader-pane").evaluate((pane) => pane.scrollTo(0, pane.scrollHeight));
    await page.getByRole("button", { name: "Try again" }).click();
    await eventually(() => loadedNumbers(page)).toEqual(from(75, 150));
  });

  test("a key pressed in the last view does not stop the next from coming", async () => {
    const page = await rig.open(await linkTo(21));
    await isInView(exchange(page, 21)).toBe(true);
    const held = Promise.withResolvers();
    await page.route(/around=/, held.resolve, { times: 1 });
    await page.goto(`${rig.server.url}/${await linkTo(150)}`);
    const next = await held.promise;
    await page.keyboard.press("G");
    await next.continue();
    await isInView(exchange(page, 150)).toBe(true);
  });

  test("the transcript has every turn", async () => {
    const page = await rig.open(await linkTo(150));
    const asked = (await downloaded(page, "Transcript")).match(/Question \d+\./g);
    expect(asked).toEqual(from(1, 300).map((number) => `Question ${number}.`));
  });
}

inBrowser("a conversation of 300 turns", suite, {
  settings: { TURNLOG_PRICES: '{"flat": {"input": 10, "output": 10}}' },
});
