// Why is this code here, and what did it cost?
import { beforeAll, expect, test } from "vitest";
import { usage } from "../support/turn.ts";
import { downloaded, eventually, hashOf, importLines, inBrowser, textsOf } from "./browser.ts";

/** Wednesday 4 March in Tokyo, and still Tuesday in Los Angeles. */
const NOW = "2026-03-04T03:00:00Z";
const SHOP = { repo: "git.example.com/shop", workspace_roots: ["/home/a/shop"], branch: "main" };
const CART = ["/home/a/shop/src/cart.ts"];

const TURNS = [
  ["Early", "2026-03-02T16:00:00Z", { ...SHOP, files_edited: CART, usage: usage(1_234_567, 1000) }],
  [
    "Late",
    "2026-03-03T14:00:00Z",
    { ...SHOP, user: "=b@example.com", branch: "fix", workspace_roots: ["/w"], files_edited: ["/w/src/cart.ts"] },
  ],
  ["Elsewhere", "2026-02-25T12:00:00Z", { ...SHOP, repo: "git.example.com/fork", files_edited: CART, model: "rare" }],
  ["Silent", "2026-02-10T12:00:00Z", { user: "c@example.com", usage: null, origin: "subagent" }],
];

function suite(rig) {
  const open = (hash, timezoneId = "UTC") =>
    rig.open(hash, { timezoneId, prepare: (page) => page.clock.setFixedTime(NOW) });
  const cells = (page, title) =>
    eventually(() =>
      page
        .getByRole("table", { name: `Totals by ${title}`, exact: true })
        .locator("tbody tr")
        .evaluateAll((rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent))),
    );

  beforeAll(() => {
    const usual = { user: "a@example.com", model: "flat", response: "Done", usage: usage(100_000, 0) };
    const lineOf = ([prompt, started_at, own]) => ({ ...usual, generation_id: prompt, prompt, started_at, ...own });
    return importLines(rig.server, TURNS.map(lineOf));
  });

  test("a file's name leads to its history in that repository, from any checkout", async () => {
    const page = await open("#/exchanges?q=early");
    await page.locator(".row").click();
    await page.getByRole("link", { name: "src/cart.ts" }).click();
    await textsOf(page, ".row-title").toEqual(["Late", "Early"]);
    expect(page.url()).toContain("path=src%2Fcart.ts");
    await textsOf(page, ".row-facts").toEqual(Array(2).fill(expect.stringContaining("src/cart.ts · ")));
    await page.getByLabel("Repository").selectOption("");
    await textsOf(page, ".row-title").toEqual(["Late", "Early", "Elsewhere"]);
  });

  test("file, branch and origin filter the list", async () => {
    const page = await open("");
    await page.getByRole("button", { name: "More filters" }).click();
    await page.getByLabel("File").pressSequentially("cart.ts");
    await page.keyboard.press("Enter");
    await textsOf(page, ".row-title").toEqual(["Late", "Early", "Elsewhere"]);
    await page.getByLabel("Branch").pressSequentially("fix");
    await page.keyboard.press("Enter");
    await textsOf(page, ".row-title").toEqual(["Late"]);
    await page.getByRole("link", { name: "Clear" }).click();
    await eventually(() => page.getByLabel("File").inputValue()).toBe("");
    await page.getByLabel("Origin").selectOption("subagent");
    await textsOf(page, ".row-title").toEqual(["Silent"]);
  });

  test.for([
    ["Asia/Tokyo", ["Late", "Early"]],
    ["America/Los_Angeles", ["Early"]],
    ["UTC", ["Late"]],
  ])("in %s, the totals, the filter and the heading agree on yesterday", async ([zone, titles]) => {
    const page = await open("#/usage", zone);
    await page.getByLabel("Time").selectOption("Yesterday");
    await textsOf(page, ".tiles [aria-current] strong").toEqual([String(titles.length)]);
    await page.getByRole("link", { name: "Show these exchanges" }).click();
    await textsOf(page, ".row-title").toEqual(titles);
    await textsOf(page, ".day").toEqual(["Yesterday"]);
  });

  test("figures are exact, what is unknown is never 0, and the models without a price are named", async () => {
    const page = await open("#/usage?measure=cost_usd");
    await textsOf(page, ".tiles strong").toEqual(["4", "1,434,567+", "1,000+", "$13.36+"]);
    await cells(page, "user").toEqual([
      ["a@example.com", "2", "1,334,567", "1,000", "$12.36+"],
      ["=b@example.com", "1", "100,000", "0", "$1.00"],
      ["c@example.com", "1", "unknown", "unknown", "unknown"],
    ]);
    await textsOf(page, ".cost-note").toEqual([expect.stringMatching(/estimate at list prices.*1 exchange of rare\./)]);
    await page.getByRole("link", { name: "25 Feb 2026: unknown" }).waitFor();
    await page.getByLabel("Time").selectOption("Last week");
    await textsOf(page, ".tiles strong").toEqual(["1", "100,000", "0", "unknown"]);
    await page.getByLabel("Time").selectOption("Last month");
    await textsOf(page, ".tiles strong").toEqual(["2", "100,000+", "0+", "unknown"]);
  });

  test("two groupings make a table whose rows lead to their exchanges, and a CSV in which a name stays text", async () => {
    const page = await open("#/usage");
    await page.getByLabel("Group by").selectOption("month");
    await hashOf(page).toContain("group_by=month");
    await page.getByLabel("Then by").selectOption("user");
    await cells(page, "month and user").toHaveLength(4);
    const csv = await downloaded(page, "Download CSV");
    expect(csv).toMatch(/^\ufeffmonth,user,exchanges,/);
    expect(csv).toContain("\r\n2026-03,'=b@example.com,1,100000,0,0,0,1,0,0,list\r\n");
    await page.getByRole("link", { name: "March 2026 · a@example.com", exact: true }).click();
    await textsOf(page, ".row-title").toEqual(["Early"]);
    await page.locator(".row").click();
    await textsOf(page, ".details summary").toEqual([expect.stringContaining("$12.36 · on main")]);
  });

  test("an agent's own figure is marked, a turn shows each of its models, and totals go by branch", async () => {
    const usage_by_model = [
      { model: "flat", ...usage(100_000, 0) },
      { model: "advisor", ...usage(500, 0), agent_cost_usd: 2 },
    ];
    const line = { generation_id: "Advised", prompt: "Advised", response: "Done", started_at: "2025-01-01" };
    await importLines(rig.server, [{ ...line, model: "flat", branch: "old", usage_by_model }]);
    const page = await open("#/usage?since=all&branch=old&group_by=branch");
    await cells(page, "branch").toEqual([["old", "1", "100,500", "0", "$3.00*"]]);
    await cells(page, "model").toEqual([
      ["flat", "1", "100,000", "0", "$1.00"],
      ["advisor", "0", "500", "0", "$2.00*"],
    ]);
    await textsOf(page, ".cost-note").toEqual([expect.stringContaining("the agent's own")]);
    await page.getByRole("link", { name: "advisor", exact: true }).click();
    await page.locator(".row").click();
    await textsOf(page, ".details summary").toEqual([expect.stringContaining("$3.00 (partly agent's figure)")]);
    await page.locator(".details summary").click();
    await textsOf(page, ".details .fields").toEqual([
      expect.stringMatching(/advisor · .* \$2\.0000 \(agent's figure\)/),
    ]);
  });
}

inBrowser("answers", suite, { settings: { TURNLOG_PRICES: '{"flat": {"input": 10, "output": 10}}' } });
