// Filters as people type them.
import { expect, it } from "vitest";
import { facetTerms } from "../../../worker/core/search/facets.ts";
import { admin, ago, DAY, HOUR, importLines, query, volume } from "../harness.ts";

const SHOP = { conversation_id: "c", prompt: "q", response: "a", workspace_roots: ["/src/MyShop"] };
const LINE = { ...SHOP, generation_id: "g", started_at: ago(9 * HOUR), files_edited: ["/src/MyShop/docs/Über.md"] };
const count = async (filters) => (await admin.list({ status: "all", ...filters })).length;

async function storeCompaction() {
  const transcript = { generation_id: "own", origin: "system", started_at: ago(HOUR), usage: { input_tokens: 9000 } };
  const details = { hook_event_name: "turnlogTurnDetails", agent: "claude-code", generation_id: "own", transcript };
  await admin.must("POST", "/v1/backfill", { turns: [details] });
  expect((await admin.stored("own")).prompt).toContain("compaction");
}

it.each(["agent=Cursor", "project=myshop", "project=MYSHOP", "project=MyShop"])(
  "%s matches in lists, conversations and totals",
  async (filter) => {
    await importLines([LINE, { ...SHOP, generation_id: "h", started_at: ago(HOUR) }]);
    await importLines([
      { ...LINE, generation_id: "other", conversation_id: "d", agent: "codex", workspace_roots: ["/x"] },
    ]);
    expect((await admin.get(`/v1/exchanges?${filter}`)).exchanges).toHaveLength(2);
    expect((await admin.get(`/v1/conversations?${filter}`)).conversations).toMatchObject([{ id: "c" }]);
    expect((await admin.get(`/v1/stats?group_by=project&${filter}`)).groups).toMatchObject([
      { key: "MyShop", exchanges: 2 },
    ]);
  },
);

it.each([
  ["Überweisung", "üBERWEISUNG"],
  ["магазин", "МАГАЗИН"],
  ["İzmir", "İZMIR"],
])("the project %s matches as %s", async (name, typed) => {
  await importLines([
    { ...LINE, workspace_roots: [`/src/${name}`] },
    { ...LINE, generation_id: "other", conversation_id: "d", workspace_roots: ["/src/Uberweisung"] },
  ]);
  const filter = `project=${encodeURIComponent(typed)}`;
  expect((await admin.get(`/v1/exchanges?${filter}`)).exchanges).toMatchObject([{ project: name }]);
  expect((await admin.get(`/v1/conversations?${filter}`)).conversations).toMatchObject([{ id: "c" }]);
  expect((await admin.get(`/v1/stats?group_by=project&${filter}`)).groups).toMatchObject([{ key: name }]);
});

it("a file matches in any case, and a path only in its own", async () => {
  await importLines([LINE]);
  const filters = [{ file: "über.MD" }, { file: "DOCS/Über.md" }, { path: "docs/Über.md" }, { path: "docs/über.md" }];
  expect(await Promise.all(filters.map(count))).toEqual([1, 1, 1, 0]);
});

it("a compaction's placeholder matches no search", async () => {
  await storeCompaction();
  expect([await count({ q: "compaction" }), await count({ q: "compaction", sort: "relevance" })]).toEqual([0, 0]);
});

it("what release 0.2.0 indexed is found as it was, and once upgraded as it is now", async () => {
  await importLines([LINE]);
  await storeCompaction();
  const documents = [facetTerms({ project: "MyShop" }).join(), "compaction"];
  for (const [index, { seq }] of (await query(volume(), "SELECT seq FROM exchanges ORDER BY seq")).entries())
    await query(volume(), `REPLACE INTO search (rowid, document) VALUES (${seq}, ?)`, documents[index]);
  const counts = () => Promise.all([{ project: "MyShop" }, { project: "myshop" }, { q: "compaction" }].map(count));
  expect(await counts()).toEqual([1, 0, 1]);
  await volume().upgradeRows(-1);
  expect(await counts()).toEqual([1, 1, 0]);
});

it("an age can be in months or years, and m is minutes", async () => {
  await importLines([1, 80, 300, 400].map((days) => ({ ...SHOP, generation_id: days, started_at: ago(days * DAY) })));
  expect(await Promise.all(["3m", "3mo", "1y"].map((since) => count({ since })))).toEqual([0, 2, 3]);
});
