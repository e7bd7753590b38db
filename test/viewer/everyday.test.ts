// What real conversations hold beside a prompt and its answer, and what people do while a page is busy.
import { beforeAll, expect, test } from "vitest";
import {
  accessibilityFaults,
  downloaded,
  eventually,
  hashOf,
  importLines,
  inBrowser,
  isInView,
  overflowing,
  PHONE,
  problem,
  settled,
  textsOf,
} from "./browser.ts";

const minute = (n, day = 10) => new Date(Date.UTC(2026, 2, day, 10, n)).toISOString();
const paragraphs = (word, count) =>
  Array.from({ length: count }, (_, n) => `${word} ${n}. ${"Filler. ".repeat(30)}`).join("\n\n");
const NOTICE = `<task-notification>\n<task-id>a3c2</task-id>\n${"<note>…</note>\n".repeat(40)}<summary>Agent "Write docs" finished</summary>\n</task-notification>`;
const WOMBATS = { 3: "A wombat.", 90: "One wombat, and another wombat.", 130: "A wombat.", 190: "The last wombat." };

const long = Array.from({ length: 200 }, (_, n) => ({
  conversation_id: "long",
  generation_id: `long-${n}`,
  started_at: minute(n),
  prompt: `Question ${n}.`,
  response: WOMBATS[n] ?? paragraphs("Answer", n === 120 ? 120 : 1),
  commentary: n === 120 ? paragraphs("Remark", 30) : null,
}));
const mixed = [
  { origin: "system", prompt: NOTICE },
  { origin: "system", prompt: "(The agent's own work, such as a compaction.)" },
  { attachments: [{ type: "image", file_path: null }], response: "That is a cat." },
  { prompt: "Never mind", stop_status: "aborted" },
].map((line, n) => ({
  agent: "claude-code",
  conversation_id: "mixed",
  generation_id: `mixed-${n}`,
  started_at: minute(n, 12),
  ...line,
}));

function suite(rig) {
  const idOf = async (generation) => (await rig.server.stored(generation)).id;
  beforeAll(async () => {
    for (const lines of [long, mixed]) await importLines(rig.server, lines);
  });

  test("a range of dates can be typed while results are loading", async () => {
    const page = await rig.open("#/exchanges?since=2026-01-01&until=2026-01-02");
    await settled(page);
    await page.route("**/v1/exchanges?*", (route) => setTimeout(() => route.continue().catch(() => {}), 150));
    for (const label of ["Last day", "First day"]) {
      await page.getByLabel(label).focus();
      // A headless browser orders the parts by the system's language, so day and month are the same.
      await page.keyboard.type(label === "First day" ? "03032026" : "04042026", { delay: 90 });
    }
    await hashOf(page).toBe("#/exchanges?since=2026-03-03&until=2026-04-04");
    expect(await page.getByLabel("First day").inputValue()).toBe("2026-03-03");
  });

  test("Enter on a hit and then Tab lead to that exchange's own link", async () => {
    const page = await rig.open("#/exchanges?q=%22last+wombat%22");
    await page.locator(".row").focus();
    await page.keyboard.press("Enter");
    await isInView(page.locator(".is-target")).toBe(true);
    const focused = () => page.evaluate(() => document.activeElement.getAttribute("aria-label"));
    for (let tabs = 0; tabs < 8 && !(await focused())?.startsWith("Copy a link"); tabs++)
      await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
    await eventually(() => page.evaluate(() => navigator.clipboard.readText())).toContain(await idOf("long-190"));
    await isInView(page.locator(".is-target")).toBe(true);
  });

  test("a pasted image shows as one, in the transcript too", async () => {
    const page = await rig.open(`#/exchanges/${await idOf("mixed-2")}`);
    await textsOf(page, ".is-target :is(.files, .absent, .byline .badge)").toEqual(["Attached image"]);
    expect(await downloaded(page, "Transcript")).toContain("Attached: `image`\n\n**Response**");
  });

  test("a task's notification and a compaction are one line each, and open to their source", async () => {
    const page = await rig.open("#/conversations/mixed");
    await textsOf(page, '[data-origin="system"]').toEqual([
      '10:00Task notification: Agent "Write docs" finished',
      "10:01(The agent's own work, such as a compaction.)",
    ]);
    await page.locator(".notice summary").first().click();
    await textsOf(page, ".notice .prompt").toEqual([NOTICE]);
    expect(await accessibilityFaults(page)).toEqual([]);

    await importLines(rig.server, [
      { ...mixed[0], conversation_id: "notice", generation_id: "alone", started_at: minute(0, 1) },
    ]);
    await page.goto(`${rig.server.url}/#/conversations/notice`);
    await textsOf(page, ".reader-heading h2").toEqual(['Task notification: Agent "Write docs" finished']);
  });

  test("a day's list has the turns without an answer too, and no raw tags", async () => {
    const page = await rig.open("#/exchanges?since=2026-03-12&until=2026-03-12");
    await textsOf(page, ".row-title").toEqual(["Never mind", "That is a cat.", mixed[1].prompt, "Task notification"]);
  });

  test.for([
    ["commentary", ".commentary summary", "Remark 20."],
    ["a long text", ".unfold", "Answer 100."],
  ])("a reload inside %s returns to the same place", async ([, opener, text]) => {
    const page = await rig.open(`#/exchanges/${await idOf("long-120")}`);
    await page.locator(opener).click();
    const paragraph = page.locator(".is-target p", { hasText: text });
    await paragraph.evaluate((element) => element.scrollIntoView({ block: "center" }));
    await eventually(() => page.evaluate(() => history.state?.place?.offset)).toBeLessThan(-800);
    await page.reload();
    await isInView(paragraph).toBe(true);
  });

  test("matches are numbered through the whole conversation, and a failed search says so", async () => {
    const page = await rig.open(`#/exchanges/${await idOf("long-3")}?q=wombat`);
    for (const number of [1, 2, 3, 4, 5, 1]) {
      await textsOf(page, ".match-count").toEqual([`Match ${number} of 5`]);
      await page.keyboard.press("m");
    }
    await page.route("**/v1/exchanges?*conversation_id=*", (route) =>
      route.fulfill(problem(503, "unavailable", "Down.")),
    );
    await page.reload();
    await textsOf(page, ".navigator [role=alert]").toEqual(["The search failed"]);
    await page.unrouteAll();
    await page.getByLabel("Search again").click();
    await textsOf(page, ".match-count").toEqual([expect.stringMatching(/of 5$|^5 matches/)]);
  });

  test("a loop within one exchange shows each answer apart, each decision once, and one duration", async () => {
    const ids = { session_id: "loop", prompt_id: "looping", cwd: "/home/dev/shop" };
    const send = (event, n, query = "?agent=claude-code") => rig.server.sendAll([event], { at: minute(n, 14), query });
    const said = Array.from({ length: 14 }, (_, n) =>
      n > 10 ? "Stuck." : paragraphs(`Try ${n}, part`, 1 + (n % 2) * 8).trim(),
    );
    await send({ ...ids, hook_event_name: "UserPromptSubmit", prompt: "Fix it" }, 0);
    for (const [n, last_assistant_message] of said.entries()) {
      await send({ ...ids, hook_event_name: "Stop", stop_hook_active: n > 0, last_assistant_message }, n + 1);
      const decision = { hook_event_name: "turnlogLoopDecision", rule: "until", action: n < 13 ? "follow_up" : "end" };
      await send(
        { ...decision, conversation_id: "loop", generation_id: "looping", reason: "x", detail: `After ${n + 1}.` },
        n + 1,
      );
    }
    const page = await rig.open("#/conversations/loop");
    await page.getByLabel("Show the source").click();
    await textsOf(page, ".response").toEqual(said);
    await textsOf(page, ".answer-number").toEqual(said.map((_, n) => `Turn ${n + 1} of 14`));
    await textsOf(page, ".decision").toEqual(said.map((_, n) => expect.stringContaining(`After ${n + 1}.`)));
    expect((await page.locator(".chat").textContent()).match(/\d+ min/g)).toEqual(["14 min"]);
    await page.locator(".step a").last().click();
    await textsOf(page, ".answer-number:focus").toEqual(["Turn 14 of 14"]);
    expect(await downloaded(page, "Transcript")).toMatch(/\*\*Response 14 of 14\*\*\n\n> Stuck.\n\nRule .*After 14/);
  });

  test("a phone has buttons for a finger, and an opened hit keeps its title in view", async () => {
    const page = await rig.open(`#/exchanges/${await idOf("long-130")}?q=wombat`, PHONE);
    await isInView(page.locator(".is-target")).toBe(true);
    expect([await page.locator(".bar-title").textContent(), await overflowing(page)]).toEqual(["Question 0.", []]);
    expect((await page.locator(".bar-title").boundingBox()).y).toBe((await page.locator(".back").boundingBox()).y);
    const { width, height } = await page.getByLabel("Refresh").boundingBox();
    expect(Math.min(width, height)).toBeGreaterThanOrEqual(40);
  });

  test("a member's usage says whose it counts, and their empty list offers the back-fill", async () => {
    const { token } = await rig.server.mint("read", "ann@example.com");
    const page = await rig.open("#/usage?user=bob@example.com", { token });
    await textsOf(page, ".callout").toEqual(["Only your own exchanges are counted here."]);
    await page.keyboard.press("1");
    await textsOf(page, ".welcome code").toContainEqual(expect.stringContaining("turnlog backfill"));
  });

  test("a form names what is wrong in plain words", async () => {
    const page = await rig.open("#/tokens");
    await page.getByRole("button", { name: /token/ }).first().click();
    await page.getByRole("dialog").getByLabel("Name").fill(" ");
    await page.keyboard.press("Enter");
    await textsOf(page, "dialog[open] [role=alert]").toEqual([expect.stringContaining("The name must not be empty.")]);
  });
}

inBrowser("everyday use", suite);
