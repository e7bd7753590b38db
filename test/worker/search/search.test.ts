import * as fc from "fast-check";
import { afterEach, describe, expect, it } from "vitest";
import { LIMITS } from "../../../schema/limits.ts";
import { runs } from "../../support/runs.ts";
import { turn } from "../../support/turn.ts";
import { admin, ago, configure, HOUR, importLines } from "../harness.ts";

const store = (response, prompt = "Look.") =>
  importLines([{ generation_id: "g", prompt, response, started_at: ago(HOUR) }]);
const words = (count) => Array.from({ length: count }, (_, index) => `w${index}`);

const USUAL_LIMITS = { ...LIMITS };
afterEach(() => {
  Object.assign(LIMITS, USUAL_LIMITS);
});

describe.each([
  ["through the index", {}],
  ["with prefixes too costly for the index", { prefixOccurrences: -1 }],
])("finding %s", (_, limits) => {
  it.each([
    [
      "Retry the Résumé upload",
      ["upload RETRY", '"resume upload"', "“résumé upload”", "uplo*", '"the res"*', "look retry"],
      ['"upload retry"', "uplo", '"look retry"'],
    ],
    [
      "fetchInvoiceTotal(parseHTTPHeader, URLs)",
      ["fetchinvoicetotal", "invoice", "InvoiceTotal", "fetch_invoice_total", "fetchInv*", "invo*", "http", "urls"],
      ["voice", '"total parse"', "ur"],
    ],
    [
      "MAX_RETRY_COUNT in src/billing/sum.ts",
      ["max_retry_count", "retry", "maxRetry", "billing/sum.ts", "src\\billing"],
      ["sum/billing"],
    ],
    [
      "数据库连接超时。設定ファイルを確認",
      ["连接", "数据库，超时", "库", "数据库 確認", "ファイル", "ﾌｧｲﾙ", "连接*"],
      ["接连", "时設", "フアイル"],
    ],
    ["用React写ガイド", ["react", "用React写", "カ\u3099イト\u3099"], ["カイト"]],
    ["데이터베이스를 ฐานข้อมูล", ["데이터베이스", "ข้อมูล"], ["베이터"]],
    [
      "Ошибка ЁЛКА Ελληνικός Straße Łódź İstanbul",
      ["ошибка", "елка", "ελληνικοσ", "STRASSE", "lodz", "istanbul", "оши*"],
      ["ошиб"],
    ],
    ["cafe\u0301 ﬁle Ｗｉｄｅ Brand™ a—b हिन्दी", ["café", "file", "wide", "brand", "b", "हिन्दी"], ["हि"]],
    [
      "alpha AND beta NOT gamma: c++ (NEAR)",
      ["alpha AND beta", "NOT", "gamma:", "c++", "NEAR()", '"alpha', "-beta"],
      ["alpha OR delta", "prompt:alpha"],
    ],
    [
      "open src/UserProfile.tsx, api.fetchInvoiceTotal()",
      ["Profile.tsx", "api.fetchInvoice", "total,open", "(prof*),"],
      ["Profile.api"],
    ],
    ["one two three", ["o*", '"one t"*', "on* tw* th*"], ["x*", '"two o"*', "on* tw* zz*"]],
    [
      words(30).join(" "),
      [words(30).join(" "), `"${words(30).join(" ")}"`],
      [`${words(30).join(" ")} absent`, `"${words(29).join(" ")} w0"`],
    ],
  ])("in %s", async (text, hits, misses) => {
    Object.assign(LIMITS, limits);
    await store(text);
    for (const q of hits) expect(await admin.list({ q }), q).toMatchObject([{ snippet: expect.stringContaining("⟦") }]);
    for (const q of misses) expect(await admin.list({ q }), q).toEqual([]);
  });

  it("finds nothing without words, and is never an error", async () => {
    await store("a ¦ § 🙂 *");
    for (const q of ["", " ", "*", '""', "¦", "§", "🙂", "\0"]) expect(await admin.list({ q }), q).toEqual([]);
    const piece = fc.oneof(
      fc.constantFrom('"', "*", " ", "(", "^", "{", ":", "AND", "a", "中", "\\"),
      fc.string({ unit: "binary", maxLength: 3 }),
    );
    await fc.assert(
      fc.asyncProperty(fc.array(piece, { maxLength: 12 }), async (pieces) => {
        expect((await admin.call("GET", `/v1/exchanges?${new URLSearchParams({ q: pieces.join("") })}`)).status).toBe(
          200,
        );
      }),
      { seed: 6, numRuns: runs(200) },
    );
  });

  it("follows a turn as its text, user and start change", async () => {
    const t = turn({ user_email: null });
    await admin.sendAll([t.prompt("apple"), t.response("banana")]);
    await admin.sendAll([t.response("cherry", { model: "other" })], { at: ago(HOUR) });
    await (await admin.mint("ingest", "new@example.com")).sendAll([t.prompt("apple")]);
    expect(await admin.list({ q: "apple banana cherry", user: "new@example.com", model: "other" })).toHaveLength(1);
    expect(await admin.list({ q: "apple" })).toHaveLength(1);
    expect(await admin.list({ model: "gpt-5.5" })).toEqual([]);
  });
});

describe.each(["800", "0.01"])("the budget of a search, in volumes of %s MB", (megabytes) => {
  const firstPage = async (q, order = "desc") => {
    const page = await admin.get(`/v1/exchanges?${new URLSearchParams({ q, order, view: "summary" })}`);
    return [page.exchanges.length, page.next_cursor !== null];
  };
  const fill = async () => {
    configure({ TURNLOG_VOLUME_MB: megabytes });
    const line = (index) => ({
      generation_id: index,
      prompt: "spam eggs eel spam",
      started_at: ago((1000 - index) * HOUR),
    });
    const rare = (generation_id, started_at) => ({ generation_id, prompt: "eggs eggs elk spam", started_at });
    await importLines([rare("old", "2020-01-01"), ...Array.from({ length: 199 }, (_, index) => line(index))]);
    for (const first of [199, 399]) await importLines(Array.from({ length: 200 }, (_, index) => line(first + index)));
  };

  it("finds an old phrase or prefix of common words on the first page", async () => {
    await fill();
    LIMITS.prefixOccurrences = 5000;
    expect([await firstPage('"eggs eggs"'), await firstPage('"eggs eggs e"*'), await firstPage("e*")]).toEqual([
      [1, false],
      [1, false],
      [50, true],
    ]);
  });

  it("ends a page early where a phrase's window ends, and still finds every match once", async () => {
    await fill();
    LIMITS.phraseExchanges = 70;
    expect([await firstPage('"eggs eggs"'), await firstPage('"eggs eggs"', "asc")]).toEqual([
      [0, true],
      [1, true],
    ]);
    const { searched_back_to } = await admin.get('/v1/exchanges?q="eggs eggs"');
    expect(await admin.list({ since: searched_back_to, status: "all", view: "summary", limit: 200 })).not.toHaveLength(
      0,
    );
    expect(await admin.list({ since: searched_back_to, q: '"eggs eggs"' })).toEqual([]);
    for (const order of ["asc", "desc"]) {
      const counts = [
        await admin.list({ q: '"eggs eggs"', order }),
        await admin.list({ q: '"eggs eel"', order, limit: 200 }),
      ];
      expect(counts.map((found) => new Set(found.map(({ id }) => id)).size + found.length)).toEqual([2, 2 * 599]);
    }
  });

  it("checks a prefix that is too common on the exchanges themselves, and still finds every match", async () => {
    await fill();
    LIMITS.prefixOccurrences = 10;
    expect(await firstPage('"elk s"*')).toEqual([1, false]);
    expect(await firstPage("elk* s*")).toEqual(megabytes === "800" ? [0, true] : [1, false]);
    expect([(await admin.list({ q: "elk* s*" })).length, (await admin.list({ q: "e*", limit: 200 })).length]).toEqual([
      1, 600,
    ]);
  });
});

describe("snippets", () => {
  it.each([
    ["Retry the Résumé upload", "resume retr*", "⟦Retry⟧ the ⟦Résumé⟧ upload"],
    ["call fetchInvoiceTotal now", "invoice", "call fetch⟦Invoice⟧Total now"],
    ["concat the cat", "cat", "concat the ⟦cat⟧"],
    ["Straße 🙂 e\u0301te\u0301 and src/a.ts", "ete src/a.ts", "Straße 🙂 ⟦e\u0301te\u0301⟧ and ⟦src/a.ts⟧"],
    ["数据库连接超时", "连接", "数据库⟦连接⟧超时"],
    ["a ⟦fake⟧\n\nmark", "mark", "a [fake] ⟦mark⟧"],
  ])("of %s for %s", async (text, q, snippet) => {
    await store(text);
    expect(await admin.list({ q, view: "summary" })).toMatchObject([{ snippet }]);
  });

  it("shows the place of the match in a long text", async () => {
    await store(`${"filler ".repeat(5000)}needle ${"filler ".repeat(5000)}`);
    expect((await admin.list({ q: "needle" }))[0].snippet).toMatch(/^…(filler ){7,9}⟦needle⟧ .{100,200}…$/);
  });
});
