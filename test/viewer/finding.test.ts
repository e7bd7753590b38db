import { beforeAll, expect, test } from "vitest";
import { turn } from "../support/turn.ts";
import { eventually, hashOf, inBrowser, PHONE, problem, settled, textsOf } from "./browser.ts";

const focused = (page) => eventually(() => page.evaluate(() => document.activeElement.textContent));
const listRequests = (page) => page.requested.filter((url) => url.includes("/v1/exchanges?"));

inBrowser("finding an exchange", (rig) => {
  beforeAll(async () => {
    const send = (fields, at, ...texts) => rig.server.sendAll(turn(fields).pair(...texts), { at });
    const bulk = (n) =>
      send({ user_email: "bulk@example.com" }, `2026-03-01T10:${10 + (n % 50)}:0${n >> 4}Z`, `Bulk ${n}`);
    await Promise.all(Array.from({ length: 60 }, (_, n) => bulk(n)));
    await send({ user_email: "a+b@example.com" }, "2026-03-02T10:00:00Z", "Oldest retry", "Use a backoff at the café.");
    await send({ model: "small" }, "2026-03-03T10:00:00Z", "Middle retrying", "订单已经保存");
    await send({}, "2026-03-04T10:00:00Z", "Newest", "Nothing special");
  });

  test("typing searches, takes the last word as a beginning, and marks the match", async () => {
    const page = await rig.open();
    await page.keyboard.press("/");
    await page.keyboard.type("retr");
    await textsOf(page, ".row mark").toEqual(["retrying", "retry"]);
    await page.keyboard.type("y ");
    await textsOf(page, ".row-title").toEqual(["Oldest retry"]);
    await hashOf(page).toBe("#/exchanges?q=retry+");

    await page.getByRole("searchbox").fill("订单");
    await textsOf(page, ".row mark").toEqual(["订单"]);
    await page.getByRole("searchbox").fill('"(*');
    await page.getByText("No exchange matches").waitFor();

    await page.goBack();
    await eventually(() => page.getByRole("searchbox").inputValue()).toBe("");
    await eventually(() => page.locator(".row-title").first().textContent()).toBe("Newest");
  });

  test("the words are marked in the reader too, whatever their accents", async () => {
    const page = await rig.open("#/exchanges?q=CAFE");
    await page.locator(".row").click();
    await eventually(() => page.evaluate(() => [...(CSS.highlights.get("match") ?? [])].map(String))).toEqual(["café"]);
  });

  test("a slow answer to an earlier search never replaces a later one", async () => {
    const page = await rig.open();
    const held = Promise.withResolvers();
    await page.route(/q=oldest/, held.resolve);
    await page.getByRole("searchbox").fill("oldest");
    const slow = await held.promise;
    expect(await page.locator(".rows").getAttribute("aria-busy")).toBe("true");
    await page.getByRole("searchbox").fill("newest");
    await textsOf(page, ".row-title").toEqual(["Newest"]);
    await slow.continue();
    await page.locator(".row").click();
    await page.locator(".exchange").waitFor();
    await textsOf(page, ".row-title").toEqual(["Newest"]);
  });

  test("filters live in the URL, and survive a reload and Back", async () => {
    const page = await rig.open();
    await page.getByLabel("User").selectOption("a+b@example.com");
    await hashOf(page).toBe("#/exchanges?user=a%2Bb%40example.com");
    await page.reload();
    await textsOf(page, ".row-title").toEqual(["Oldest retry"]);
    await page.getByLabel("Model").selectOption("small");
    await page.getByText("No exchange matches").waitFor();
    await page.goBack();
    await textsOf(page, ".row-title").toEqual(["Oldest retry"]);

    await page.getByRole("link", { name: "Clear" }).click();
    await page.getByLabel("Time").selectOption("Between dates");
    await page.getByLabel("First day").fill("2026-03-02");
    await hashOf(page).toContain("since=2026-03-02");
    await page.getByLabel("Last day").fill("2026-03-03");
    await textsOf(page, ".row-title").toEqual(["Middle retrying", "Oldest retry"]);
  });

  test("a mangled link gets an explanation and a way out", async () => {
    const page = await rig.open("#/exchanges?since=yesterdayish");
    await textsOf(page, "[role=alert]").toEqual([expect.stringContaining("since")]);
    await page.getByRole("link", { name: "Clear" }).click();
    await page.locator(".row").first().waitFor();
    for (const [hash, message] of [
      [`#/exchanges/${"0".repeat(32)}`, "Not found"],
      ["#/constructor", "There is no such page"],
      ["#/conversations/%E0%A4%A", "Not found"],
    ]) {
      await page.goto(`${rig.server.url}/${hash}`);
      await page.getByRole("heading", { name: message, level: 2 }).waitFor();
    }
  });

  test("scrolling to the end loads the rest, and a failed page keeps what is there", async () => {
    const page = await rig.open();
    await eventually(() => page.locator(".row").count()).toBe(50);
    await page.route(/cursor=/, (route) => route.fulfill(problem(503, "unavailable", "Not now.")), { times: 1 });
    await page.locator(".rows").evaluate((rows) => rows.scrollTo(0, rows.scrollHeight));
    await page.getByRole("button", { name: "Try again" }).click();
    await page.getByText("63 exchanges").waitFor();
    expect(new Set(await page.locator(".row-title").allTextContents()).size).toBe(63);
  });

  test("a page that ended early says how far back it looked", async () => {
    const { exchanges } = await rig.server.get("/v1/exchanges?view=summary&limit=1");
    const early = (route) => {
      const found = route.request().url().includes("cursor") ? [] : exchanges;
      return route.fulfill({ json: { exchanges: found, next_cursor: "on", searched_back_to: "2025-06-01T12:00:00Z" } });
    };
    const page = await rig.open("#/exchanges?q=rare", { prepare: (page) => page.route(/v1\/exchanges\?/, early) });
    await textsOf(page, ".rows .state p").toEqual([expect.stringContaining("looked back to 1 Jun 2025, 12:00")]);
    await textsOf(page, ".row-title").toEqual(["Newest"]);
  });

  test("a question is ranked, a search by time falls back to that and says so, and the reader marks their forms", async () => {
    const page = await rig.open("#/exchanges?q=why+do+the+backoffs+retry+zebras");
    await textsOf(page, ".row-title").toEqual(["Oldest retry", "Middle retrying"]);
    await textsOf(page, ".list-note").toEqual([]);
    await page.getByLabel("Order").selectOption("Newest first, with all of the words");
    await hashOf(page).toContain("sort=time");
    await textsOf(page, ".list-note").toEqual([expect.stringContaining("Nothing has all of these words")]);
    await textsOf(page, ".row-title").toEqual(["Oldest retry", "Middle retrying"]);
    await page.locator(".row").nth(1).click();
    await eventually(() => page.evaluate(() => [...(CSS.highlights.get("match") ?? [])].map(String))).toEqual([
      "retrying",
    ]);

    await page.getByRole("searchbox").fill("retry ");
    await textsOf(page, ".row-title").toEqual(["Oldest retry"]);
    await page.getByLabel("Order").selectOption("Best match first");
    await eventually(() => page.locator(".row").count()).toBe(2);
    await textsOf(page, ".list-note").toEqual([]);
  });

  test("a search from Conversations keeps the filters", async () => {
    const page = await rig.open("#/conversations?user=a%2Bb%40example.com&since=2026-03-01");
    await page.getByRole("searchbox").fill("retr");
    await hashOf(page).toBe("#/exchanges?q=retr&user=a%2Bb%40example.com&since=2026-03-01");
    await textsOf(page, ".row-title").toEqual(["Oldest retry"]);
  });

  test("reversed dates are named on every page, and can be swapped", async () => {
    const page = await rig.open();
    for (const name of ["exchanges", "conversations", "usage"]) {
      await page.goto(`${rig.server.url}/#/${name}?since=2026-03-04&until=2026-03-02`);
      await page.getByText("The first day is after the last").waitFor();
      await page.getByRole("link", { name: "Swap the dates" }).click();
      await hashOf(page).toBe(`#/${name}?since=2026-03-02&until=2026-03-04`);
      await eventually(() => page.locator(".row, .bars a").count()).toBe(3);
    }
  });

  test("a phone has the help", async () => {
    const page = await rig.open("", PHONE);
    await page.getByRole("button", { name: "Help" }).tap();
    await page.getByRole("dialog").getByText("A phrase").waitFor();
  });

  test("empty pages are followed a few at a time, and are not called no match", async () => {
    const empty = (route) => route.fulfill({ json: { exchanges: [], next_cursor: "on" } });
    const page = await rig.open("#/exchanges?q=rare", { prepare: (page) => page.route(/v1\/exchanges\?/, empty) });
    await page.getByText("Nothing so far").waitFor();
    expect(listRequests(page)).toHaveLength(6);
    await page.getByRole("button", { name: "Look further back" }).click();
    await eventually(() => listRequests(page).length).toBe(12);
  });

  test("nothing is fetched while the page is left alone", async () => {
    const page = await rig.open("", { prepare: (page) => page.clock.install() });
    await page.locator(".row").first().click();
    await page.locator(".exchange").waitFor();
    await settled(page);
    const before = page.requested.length;
    await page.clock.runFor("01:00:00");
    await page.evaluate(() => fetch("/health"));
    expect(page.requested.slice(before)).toEqual([`${rig.server.url}/health`]);
  });

  test("the keyboard alone searches, moves, reads and returns", async () => {
    const page = await rig.open();
    await page.keyboard.press("/");
    await page.keyboard.type("retr");
    await eventually(() => page.locator(".row").count()).toBe(2);
    await page.keyboard.press("ArrowDown");
    await focused(page).toContain("Middle retrying");
    await page.keyboard.press("j");
    await textsOf(page, ".prompt").toEqual(["Oldest retry"]);
    await page.keyboard.press("ArrowUp");
    await textsOf(page, ".prompt").toEqual(["Middle retrying"]);
    await page.keyboard.press("Enter");
    await eventually(() => page.evaluate(() => document.activeElement.ariaLabel)).toBe("Reader");
    await page.keyboard.press("Escape");
    await eventually(() => page.evaluate(() => document.activeElement.className)).toBe("row");

    await page.keyboard.press("Tab");
    await eventually(() => page.evaluate(() => document.activeElement.ariaLabel)).toBe("Reader");

    await page.keyboard.press("?");
    await page.getByRole("dialog").waitFor();
    await page.keyboard.press("Escape");
    await page.getByRole("dialog").waitFor({ state: "hidden" });
    await page.keyboard.press("2");
    await hashOf(page).toBe("#/conversations");
  });

  test("a phone shows one pane at a time, and returns to the same place in the list", async () => {
    const page = await rig.open("", PHONE);
    const row = page.locator(".row").nth(30);
    await row.scrollIntoViewIfNeeded();
    const before = await row.boundingBox();
    await row.tap();
    await page.locator(".exchange").waitFor();
    expect(await row.isVisible()).toBe(false);
    await page.getByRole("link", { name: "Back to the list" }).tap();
    await row.waitFor();
    expect(await row.boundingBox()).toEqual(before);
    await focused(page).toBe(await row.textContent());
  });
});
