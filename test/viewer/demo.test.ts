import { expect, onTestFinished, test, vi } from "vitest";
import { ServerApi } from "../../cli/common/server-api.ts";
import { fillDemo } from "../../cli/server/demo/fill.ts";
import { CLI } from "../support/server.ts";
import { accessibilityFaults, eventually, inBrowser, overflowing, PHONE, settled, textsOf } from "./browser.ts";

const DAY_MS = 86_400_000;

const TOUR = [
  ["#/exchanges?q=retry&since=2026-01-01", ".row mark"],
  ["#/conversations/demo-retry-bug", ".delegation"],
  ["#/conversations/demo-stalled-loop", ".loop"],
  ["#/conversations/demo-slow-query", ".commentary"],
  ["#/exchanges?q=why+are+invoices+sluggish&branch=fix/slow-invoices&sort=time", ".list-note"],
  ["#/usage?measure=cost_usd", ".breakdown td"],
  ["#/status", ".records"],
];

function suite(rig) {
  test("it has every agent, and nobody who could be taken for a real person", async () => {
    const exchanges = await rig.server.list();
    expect(new Set(exchanges.map(({ agent }) => agent)).size).toBe(5);
    expect(exchanges.filter(({ user }) => !/^demo-\d@example\.com$/.test(user))).toEqual([]);
    expect(exchanges.filter(({ responded_at }) => Date.parse(responded_at) > Date.now())).toEqual([]);
    const typed = exchanges.filter(({ loop_count }) => !loop_count).map(({ prompt }) => prompt);
    expect(new Set(typed).size).toBe(typed.length);
    for (const q of ["retry", "cartTotal", "cafe", "订单", "flaky"])
      expect(await rig.server.list({ q }), q).not.toEqual([]);
  });

  test("a stalled loop stands out, with each decision and its reason", async () => {
    const page = await rig.open("#/conversations/demo-stalled-loop");
    await textsOf(page, ".loop.is-stalled :is(h3, .badge)").toEqual(["Stalled loop of 5 turns", "Ended: stalled"]);
    const same = "Same response, no edits";
    await textsOf(page, ".step-work").toEqual(["Edited upload.test.ts", "Edited bucket.ts", "No edits", same, same]);
    const decisions = await page.locator(".step .decision").allTextContents();
    expect(decisions).toHaveLength(5);
    expect(decisions[0]).toBe("until followed up. No promise after turn 1 of at most 20.");
    expect(decisions[4]).toMatch(/^until ended\. It stalled/);

    await textsOf(page, ".byline .warning").toEqual([3, 4, 5].map((turn) => ` Turn ${turn} of 5, stalled`));

    await page.goto(`${rig.server.url}/#/conversations/demo-healthy-loop`);
    await textsOf(page, ".loop:not(.is-stalled) :is(h3, .badge)").toEqual(["Loop of 4 turns", "Ended: promise made"]);
    await textsOf(page, ".step-work").toContain("Edited export-pdf.ts · 1 subagent");
    await page.locator(".exchange").nth(2).getByText("Subagent reviewer").click();
    await page.getByText("One finding:").waitFor();
  });

  test("a whole turn shows its commentary, its subagent, its branch and how to resume it", async () => {
    const page = await rig.open("#/conversations/demo-slow-query");
    await textsOf(page, ".reader-heading .branch").toEqual(["fix/slow-invoices"]);
    await textsOf(page, ".byline .badge").toEqual(["Subagent's task"]);
    expect(await page.locator(".commentary .captured").count()).toBe(0);
    await page.getByText("Commentary").click();
    await textsOf(page, ".commentary .captured strong").toEqual(["sequential scan"]);
    await page.locator(".details summary").first().click();
    await textsOf(page, ".fields dd").toContain("git.example.com/demo/billing");
    await page.getByLabel("Copy the command that resumes").click();
    await eventually(() => page.evaluate(() => navigator.clipboard.readText())).toBe("claude --resume demo-slow-query");
  });

  test("it has costs, a model without a price, a file with a history and a long conversation", async () => {
    const { groups, unpriced_models } = await rig.server.get("/v1/stats?group_by=model");
    expect([groups[0].cost_usd > 0, unpriced_models]).toEqual([true, ["demo-reasoner"]]);
    expect((await rig.server.list({ file: "src/cart.ts" })).length).toBeGreaterThan(5);
    expect((await rig.server.get("/v1/conversations/demo-whole-cents")).summary.exchanges).toBe(80);
  });

  test("commentary opens while the search matches in it", async () => {
    const [{ id }] = await rig.server.list({ generation_id: "demo-slow-query-1" });
    const page = await rig.open();
    for (const [q, opened] of [
      ["march", 1],
      ["concurrently", 0],
      ["march", 1],
    ]) {
      await page.goto(`${rig.server.url}/#/exchanges/${id}?q=${q}`);
      await page.locator(".commentary").waitFor();
      await eventually(() => page.locator(".commentary[open] .captured").count()).toBe(opened);
    }
  });

  test("the status names an agent whose transcripts cannot be read, and events that came too late", async () => {
    const at = new Date().toISOString();
    const unreadable = {
      agent: "codex",
      agent_version: "9.1.0",
      cause: "not_understood",
      count: 3,
      first_at: at,
      last_at: at,
    };
    const status = { ...(await rig.server.get("/v1/status")), unreadable_transcripts: [unreadable] };
    const rejections = [
      { code: "expired", detail: "It is not kept.", at, count: 2, fields: ["prompt"], state: "open" },
    ];
    const page = await rig.open("#/status", {
      prepare: async (page) => {
        await page.route("**/v1/status", (route) => route.fulfill({ json: status }));
        await page.route("**/v1/rejections", (route) => route.fulfill({ json: { rejections } }));
      },
    });
    await page.getByRole("button", { name: "Transcripts of codex 9.1.0 could not be read" }).click();
    await textsOf(page, "#transcripts:focus tbody tr").toEqual([expect.stringMatching(/^codex 9.1.0Its format.*3/)]);
    await textsOf(page, ".findings :is(.danger, li:first-child)").toEqual([
      expect.stringContaining("older than the retention"),
    ]);
  });

  test("the chart agrees with the API, and a bar leads to that day's exchanges", async () => {
    const user = "demo-2@example.com";
    const { groups } = await rig.server.get(`/v1/stats?group_by=day&user=${user}`);
    const page = await rig.open("#/usage?since=90d");
    await page.getByRole("link", { name: `Count only ${user}` }).click();
    const total = groups.reduce((sum, { exchanges }) => sum + exchanges, 0);
    await textsOf(page, ".tiles [aria-current] strong").toEqual([String(total)]);
    const labels = await page.locator(".bars a").evaluateAll((all) => all.map((bar) => bar.ariaLabel));
    expect(labels).toHaveLength(90);
    expect(labels.map((label) => Number(label.split(": ")[1])).filter(Boolean)).toEqual(
      groups.map((day) => day.exchanges),
    );

    await page.locator(".bars a[tabindex='0']").focus();
    const busy = labels.findLastIndex((label, index) => index < 88 && !label.endsWith(": 0"));
    for (let at = 89; at > busy; at--) await page.keyboard.press("ArrowLeft");
    await textsOf(page, "figcaption span").toEqual([labels[busy]]);
    await page.keyboard.press("Enter");
    await eventually(() => page.locator(".row").count()).toBe(Number(labels[busy].split(": ")[1]));
  });

  test("the status shows the refusal, the backlog and the unknown event", async () => {
    await eventually(async () => (await rig.server.get("/v1/rejections")).rejections.length).toBe(1);
    const page = await rig.open("#/status");
    await textsOf(page, ".findings li").toEqual([
      " 1 kind of refusal in the last 24 hours",
      " 1 laptop has a backlog",
      " 1 unknown event name first seen in the last 24 hours",
    ]);
    await textsOf(page, "#rejections tbody tr").toEqual([
      expect.stringMatching(/missing_generation_id.*demo_turn_key/),
    ]);
    expect(await page.locator("#laptops tbody tr").first().textContent()).toMatch(/demo-5.*Backlog.*240/);
    await textsOf(page, "#events code").toEqual(["afterDemoEvent"]);
  });

  test("the status shows a store that is down, a quiet laptop and a failing target", async () => {
    const real = await rig.server.get("/v1/status");
    const ago = (days) => new Date(Date.now() - days * DAY_MS).toISOString();
    const lane = { ...real.forwarding[0], target: "otlp", configured: true, failed_attempts: 7, abandoned: 1 };
    const json = {
      ...real,
      store: null,
      senders: [45, 4].map((days) => ({
        ...real.senders[0],
        id: `days-${days}`,
        backlog: 0,
        last_event_at: ago(days),
      })),
      forwarding: [{ ...lane, last_error: "It answered 503", last_error_at: ago(0), last_success_at: ago(2) }],
    };
    const page = await rig.open("#/status", {
      prepare: (page) => page.route("**/v1/status", (route) => route.fulfill({ json })),
    });
    await page.getByRole("button", { name: "The store does not answer" }).click();
    await textsOf(page, "#store:focus p").toEqual([expect.stringContaining("Events are still accepted")]);
    await textsOf(page, "#laptops tbody tr").toEqual([
      expect.stringMatching(/Quiet.*4 days ago/),
      expect.stringMatching(/Quiet.*45 days ago/),
    ]);
    await textsOf(page, "#forwarding tbody tr").toEqual([
      expect.stringMatching(/^otlpFailing2 days ago01 7It answered 503/),
    ]);
  });

  test.for([
    ["light", {}],
    ["dark", { colorScheme: "dark" }],
    ["a phone", PHONE],
  ])("every page passes axe and fits the screen: %s", async ([, options]) => {
    const page = await rig.open("", options);
    for (const [hash, ready] of TOUR) {
      await page.goto(`${rig.server.url}/${hash}`);
      await page.locator(ready).first().waitFor();
      await settled(page);
      expect(await accessibilityFaults(page), hash).toEqual([]);
      expect(await overflowing(page), hash).toEqual([]);
    }
  });

  test("a start on a later day adds nothing, even after a first start that was cut short", async () => {
    const { server } = rig;
    const contents = async () => {
      const notes = await Promise.all(
        ["retry-bug", "healthy-loop"].map((name) => server.get(`/v1/conversations/demo-${name}`)),
      );
      return [await server.list(), notes.map(({ delegations, decisions }) => [delegations, decisions])];
    };
    const before = await contents();
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 40 * DAY_MS });
    const requests = vi.spyOn(ServerApi.prototype, "send");
    onTestFinished(() => vi.useRealTimers().restoreAllMocks());

    await fillDemo(server.url, server.token);
    expect(requests).toHaveBeenCalledTimes(1);

    // As if the first start had not got to its last turn: all is sent again.
    requests.mockResolvedValueOnce({ text: JSON.stringify({ exchanges: [], next_cursor: null }) });
    await fillDemo(server.url, server.token);
    expect(requests.mock.calls.length).toBeGreaterThan(100);
    expect(await contents()).toEqual(before);
  });
}

inBrowser("the demo", suite, { command: [process.execPath, CLI, "serve", "--demo"] });
