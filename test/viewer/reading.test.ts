import { expect, test } from "vitest";
import { turn, usage } from "../support/turn.ts";
import { eventually, inBrowser, isInView, textsOf } from "./browser.ts";

const minute = (n) => new Date(Date.UTC(2026, 2, 1, 10, n)).toISOString();

inBrowser("reading a conversation", (rig) => {
  const linkTo = async (t) => `#/exchanges/${(await rig.server.stored(t.id)).id}`;

  test("a response is Markdown with coloured code, and a prompt stays as it was typed", async () => {
    const t = turn();
    const prompt = "def __init__(self):\n\n    return *a* + 1 # not a heading";
    const code = 'const greeting = "hi"; // a <b>comment</b>\n\n\treturn 1;';
    const response = `## Title\n\n3. **bold** main.py\n\n| a | b |\n|---|--:|\n| 1 | 2 |\n\n\`\`\`1:3:src/a.ts\n${code}\n\`\`\``;
    await rig.server.sendAll(t.pair(prompt, response));
    const page = await rig.open(await linkTo(t));
    await textsOf(page, ".prompt").toEqual([prompt]);
    await textsOf(page, ".response :is(h3, ol[start='3'] strong, td.right)").toEqual(["Title", "bold", "2"]);
    await textsOf(page, ".syntax-keyword").toEqual(["const", "return"]);
    await textsOf(page, ".response pre").toEqual([code]);
    expect(await page.locator(".response a").count()).toBe(0);

    await page.getByLabel("Copy the code").click();
    await eventually(() => page.evaluate(() => navigator.clipboard.readText())).toBe(code);
    await page.getByLabel("Show the source").click();
    await textsOf(page, ".response").toEqual([response]);
  });

  test("an exchange without a conversation can be linked to, and tells all that is known of it", async () => {
    const t = turn({ conversation_id: undefined });
    const prompt = t.prompt("Alone", { composer_mode: "agent" });
    await rig.server.sendAll([prompt, t.edit("/home/dev/shop/a.ts"), t.response("Yes", usage(1200, 34))]);
    const link = await linkTo(t);
    const page = await rig.open(`${link}?q=alone`);
    await page.getByLabel("Copy a link to this exchange").click();
    await eventually(() => page.evaluate(() => navigator.clipboard.readText())).toBe(`${rig.server.url}/${link}`);
    await page.getByText(/1.2K in · 34 out · \$0.01/).click();
    await textsOf(page, ".fields dd").toEqual(
      expect.arrayContaining(["/home/dev/shop/a.ts", 'composer_mode: "agent"']),
    );
  });

  test("a lone half says what is missing", async () => {
    const line = (fields) => JSON.stringify({ agent: "cursor", conversation_id: "halves", ...fields });
    const lines = [
      line({ generation_id: "asked", prompt: "Anyone?", started_at: minute(0), stop_status: "aborted" }),
      line({ generation_id: "told", response: "Unasked", started_at: minute(1) }),
    ];
    await rig.server.must("POST", "/v1/import", lines.join("\n"));
    const page = await rig.open("#/conversations/halves");
    await textsOf(page, ".absent").toEqual([
      expect.stringContaining("No response"),
      expect.stringContaining("No prompt"),
    ]);
    await textsOf(page, ".byline .badge").toEqual(["Interrupted", "Response only"]);
  });

  test.for([
    ["xylophone", 900],
    ["zeppelin", 9000],
  ])("a match deep in a long response is unfolded and scrolled to: %s", async ([word, paragraphs]) => {
    const filler = (count) => "A paragraph of filler.\n\n".repeat(count);
    await rig.server.sendAll(turn().pair("Long", `${filler(paragraphs)}Here is the ${word}.\n\n${filler(100)}`));
    const page = await rig.open(`#/exchanges?q=${word}`);
    await page.locator(".row").click();
    const matchesInView = () =>
      [...(CSS.highlights.get("match") ?? [])]
        .map((range) => range.getBoundingClientRect())
        .filter(({ top }) => top > 0 && top < innerHeight).length;
    await eventually(() => page.evaluate(matchesInView)).toBe(1);
    await page.getByRole("button", { name: "Show less" }).click();
    await textsOf(page, ".response").toEqual([expect.not.stringContaining(word)]);
  });

  test("a long loop folds its middle, and each step leads to its turn", async () => {
    const turns = Array.from({ length: 12 }, () => turn({ conversation_id: "long-loop" }));
    const play = (t, n) => [
      ...t.pair("Go on", `Did ${"abcdefghijkl"[n]}`),
      t.stop(n < 11 ? "completed" : "error", { loop_count: n }),
    ];
    await Promise.all(turns.map((t, n) => rig.server.sendAll(play(t, n), { at: minute(n) })));
    // A background subagent's response falls within the loop without being part of it.
    const aside = { agent: "cursor", conversation_id: "long-loop", generation_id: "aside", response: "Aside" };
    await rig.server.must("POST", "/v1/import", JSON.stringify({ ...aside, started_at: "2026-03-01T10:04:30.000Z" }));
    const page = await rig.open("#/conversations/long-loop");
    await textsOf(page, ".loop-heading :is(h3, .badge)").toEqual(["Loop of 12 turns", "Failed"]);
    await textsOf(page, ".step-number").toEqual(["1", "2", "3", "8", "9", "10", "11", "12"]);
    await page.getByRole("button", { name: "Show 4 more turns" }).click();
    await page.locator(".step > a").nth(5).click();
    await textsOf(page, ".exchange:focus .response").toEqual(["Did f"]);
    await page.getByRole("button", { name: "Turn 6 of 12" }).click();
    await isInView(page.locator(".loop:focus")).toBe(true);
  });
});
