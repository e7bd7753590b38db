// Fingerprints on the server: how they are matched, kept, and kept from those who may not have them.
import { describe, expect, it } from "vitest";
import { LIMITS } from "../../../schema/limits.ts";
import { fingerprintLines } from "../../../schema/lines/fingerprint.ts";
import { stampOfMasks } from "../../../schema/lines/masks.ts";
import { writeRun } from "../../../schema/lines/runs.ts";
import { parsePattern } from "../../../schema/redact/rule.ts";
import { blurPattern } from "../../../worker/core/redact/blur.ts";
import { turn } from "../../support/turn.ts";
import { all, at, backfill, orders, said, told } from "../details/support.ts";
import { admin, configure, emptyStore, rowsOf } from "../harness.ts";

const REPO = "git.example.com/acme/shop";
/** Each letter stands for a line of 25 characters, a space for a blank one, and a capital for a neighbour of a run. */
const textOf = (letters) => [...letters.toLowerCase()].map((letter) => letter.repeat(25)).join("\n");
const runOf = (letters) =>
  writeRun(fingerprintLines(textOf(letters), []).map((line, index) => ({ ...line, isAdded: letters[index] > "Z" })));

function wrote(
  prompt,
  letters,
  { seconds = 0, path = "a.ts", root = "/shop", repo = REPO, masks = "", ...transcript } = {},
) {
  const fingerprints = letters && { source: "transcript", masks, files: [[path, runOf(letters)]] };
  const times = { started_at: at(seconds), ended_at: at(seconds + 1) };
  const more = { fingerprints, workspace_roots: [root], checkout: { root, project: "shop", repo } };
  return told(
    "claude-code",
    prompt,
    { prompts: [prompt], files_edited: [`${root}/${path}`], ...times, ...transcript },
    more,
  );
}

/** For each line, its turn's prompt or a dot. */
async function blame(letters, { until = null, paths = ["a.ts"], client = admin } = {}) {
  const lines = fingerprintLines(textOf(letters), []).map((line) => [line.fingerprint, line.characters, until]);
  const { matches, exchanges } = await client.must("POST", "/v1/lines", {
    repos: [REPO],
    project: "shop",
    files: [{ paths, lines }],
  });
  const idOf = (line) => matches.find(({ from, to }) => from <= line && line <= to)?.exchange_id;
  return lines.map((_, index) => exchanges.find(({ id }) => id === idOf(index + 1))?.prompt ?? ".").join("");
}

describe("a line's turn", () => {
  it.each([
    ["has the longest run", ["abcd", "bc"], "abcd", "1111"],
    ["is the later of two equal ones", ["ab", "ab"], "ab", "22"],
    ["added it, and did not only stand beside it", ["abcd", "BxC"], "abxcd", "11211"],
    ["wrote a run of 40 characters", ["abc"], "axbc", "..11"],
    ["wrote it once, so a copy is not its own", ["abc"], "abcxab", "111..."],
    ["has the blank lines within its run", ["ab"], "x a b y", "..111.."],
  ])("%s", async (_, runs, file, expected) => {
    await backfill(runs.map((letters, index) => wrote(String(index + 1), letters, { seconds: 10 * index })));
    expect(await blame(file)).toBe(expected);
  });

  it("began before the line was committed, in the same repository", async () => {
    await backfill([
      wrote("1", "ab"),
      wrote("2", "abc", { seconds: 10 }),
      wrote("3", "abcd", { repo: "git.example.com/other" }),
    ]);
    expect([await blame("abcd", { until: Date.parse(at(5)) }), await blame("abcd")]).toEqual(["11..", "222."]);
  });

  it("wrote a longer run, if that was in an unknown file", async () => {
    await backfill([wrote("1", "abc", { path: "b.ts" }), wrote("2", "defg", { path: "docs/a.ts" })]);
    expect([await blame("abcdefg"), await blame("abcdefg", { paths: [] })]).toEqual([".......", "...2222"]);
  });

  it("is found in the largest question, though its lines are all alike, and a larger is refused", async () => {
    const alike = "z".repeat(LIMITS.askedLines.lines - 2);
    await backfill([wrote("1", `ab${alike.slice(0, 12_000)}`)]);
    expect((await blame(`ab${alike}`)).lastIndexOf("1")).toBe(12_001);
    await expect(blame(`abc${alike}`)).rejects.toThrow("at most 20000 lines");
  });

  it("is told to an agent, with what led to a short prompt", async () => {
    const question = "Should the cart round each line, or the total?";
    await backfill([
      wrote(question, null, { messages: said("Shall I round the total?") }),
      wrote("yes", "ab", { seconds: 10 }),
    ]);
    const params = {
      name: "why_lines",
      arguments: { path: "./a.ts", repo: `https://${REPO}.git`, text: textOf("xab"), first_line: 7 },
    };
    const headers = { "content-type": "application/json", accept: "application/json, text/event-stream" };
    const { text } = await admin.call("POST", "/mcp", { jsonrpc: "2.0", id: 1, method: "tools/call", params }, headers);
    expect(JSON.parse(JSON.parse(/\{.*\}/.exec(text)[0]).result.content[0].text)).toMatchObject({
      evidence: "line",
      results: [
        {
          lines: [[8, 9]],
          prompt: "yes",
          asked_before: [{ prompt: question, response_end: "Shall I round the total?" }],
        },
      ],
    });
  });
});

describe("fingerprints", () => {
  it("stay, in whatever order readings with and without them come", async () => {
    for (const order of orders([
      wrote("1", null),
      wrote("1", "ab"),
      wrote("1", "abc"),
      wrote("1", null, { reader_version: 9 }),
    ])) {
      emptyStore();
      for (const details of order) await backfill([details]);
      expect(await blame("abc")).toBe("111");
    }
  });

  it("are in a backup and in no other answer, and go with their turn", async () => {
    await backfill([wrote("1", "ab")]);
    const [backup] = await admin.exportPages();
    const [{ id }] = await all();
    const others = [
      await all(),
      await admin.get("/v1/conversations/chat"),
      await (await admin.mint("read")).exportPages(),
    ];
    expect(JSON.stringify(others)).not.toContain(runOf("a"));
    emptyStore();
    await admin.must("POST", "/v1/import", backup);
    expect(await blame("ab")).toBe("11");
    await admin.must("DELETE", `/v1/exchanges/${id}`);
    expect([await blame("ab"), await rowsOf("exchanges")]).toEqual(["..", []]);
  });

  it("are kept only if they were made with the operator's present patterns", async () => {
    configure({ TURNLOG_REDACT_PATTERNS: '["(?i)project bluebird"]' });
    const laptop = await admin.mint("ingest");
    const { masks } = await laptop.get("/v1/whoami");
    expect(JSON.stringify(masks)).not.toMatch(/project|blue/i);
    expect((await laptop.send(turn().prompt())).headers.get("turnlog-masks")).toBe(stampOfMasks(masks));
    await backfill([wrote("1", "ab"), wrote("2", "cd", { masks: stampOfMasks(masks) })]);
    expect(await blame("abcd")).toBe("..22");
  });
});

it("blurs a pattern so that it still finds all that it did, and little else", () => {
  for (const [source, text] of [
    ["ACME-[0-9]{6}", "ACME-123456"],
    ["(?i)project [a-z]+bird", "Project BLUEBIRD"],
    ["\\b(?<kind>alpha|beta)s?_\\k<kind>\\d{2,3}", "betas_beta12"],
    ["Größenwahn+x", "Größenwahnnnx"],
    ["token(?!less)[^\\]x]", "tokenlest"],
    ["secret\\u0041\\x42\\.(corp|example){1,2}", "secretAB.corp"],
  ]) {
    const blurred = parsePattern(blurPattern(parsePattern(source)));
    const places = [
      text.search(parsePattern(source)),
      text.search(blurred),
      "const total = sum(cart);".search(blurred),
    ];
    expect(places, source).toEqual([0, 0, -1]);
  }
});

it("filters by one exact path, from any checkout, and says which path a turn touched", async () => {
  await backfill([
    wrote("top", null, { path: "README.md" }),
    wrote("docs", null, { path: "docs/README.md", seconds: 1 }),
    {
      ...wrote("from below", null, { path: "README.md", root: "/b", seconds: 2 }),
      workspace_roots: ["/b/packages/api"],
    },
    wrote("beside", null, { files_edited: ["/notes/README.md"], seconds: 3 }),
  ]);
  const found = async (filters) =>
    (await all({ ...filters, view: "summary" })).map((one) => [one.prompt_preview, ...one.paths]);
  expect(await found({ repo: REPO, path: "README.md" })).toEqual([
    ["top", "README.md"],
    ["from below", "README.md"],
  ]);
  expect((await found({ file: "README.md" })).map(([, path]) => path)).toEqual([
    "README.md",
    "docs/README.md",
    "README.md",
    "/notes/README.md",
  ]);
});

it("matches a teammate's lines only while their turn is shared", async () => {
  const [author, mate] = [
    await admin.mint("admin", "author@example.com"),
    await admin.mint("read", "mate@example.com"),
  ];
  await backfill([wrote("1", "ab"), { ...wrote("2", "cd"), conversation_id: "private" }], author);
  const { id } = await author.must("POST", "/v1/shares", { conversation_id: "chat", with: ["mate@example.com"] });
  expect([await blame("abcd"), await blame("abcd", { client: mate })]).toEqual(["1122", "11.."]);
  await author.must("DELETE", `/v1/shares/${id}`);
  expect(await blame("abcd", { client: mate })).toBe("....");
});
