import { beforeEach, expect, it } from "vitest";
import { admin, importLines } from "../harness.ts";

const line = (generation_id, root, more) => ({
  ...{ generation_id, started_at: "2026-03-01T12:00Z", prompt: "Look", response: "Done", workspace_roots: [root] },
  ...more,
});

beforeEach(() =>
  importLines([
    line("mac", "/Users/ann/shop", {
      files_edited: ["/Users/ann/shop/src/net/retry.ts"],
      repo: "git.example.com/acme/shop",
      branch: "fix/Retry",
    }),
    line("windows", "C:\\src\\shop", {
      files_edited: ["C:\\src\\shop\\lib\\net\\retry.ts", "C:\\src\\shop\\README.md"],
      origin: "subagent",
    }),
    line("attached", "/home/bo/shop", {
      attachments: [{ type: "file", file_path: "/home/bo/shop/docs/My Plan (1).md" }],
      commentary: "Reading the wombat plan",
    }),
  ]),
);

it.each([
  [{ file: "retry.ts" }, "mac windows"],
  [{ file: "net/retry.ts" }, "mac windows"],
  [{ file: "./src/net/retry.ts" }, "mac"],
  [{ file: "lib\\net\\retry.ts" }, "windows"],
  [{ file: "/Users/ann/shop/src/net/retry.ts" }, "mac"],
  [{ file: "C:\\src\\shop\\README.md" }, "windows"],
  [{ file: "My Plan (1).md" }, "attached"],
  [{ file: "try.ts" }, ""],
  [{ file: "et/retry.ts" }, ""],
  [{ file: "net" }, ""],
  [{ file: "/" }, ""],
  [{ file: '" OR *' }, ""],
  [{ edited: "src/net/retry.ts" }, "mac"],
  [{ edited: "net/retry.ts" }, ""],
  [{ edited: "shop/src/net/retry.ts" }, "mac"],
  [{ edited: "docs/My Plan (1).md" }, ""],
  [{ q: "retry.ts" }, "mac windows"],
  [{ q: "src/net/retry.ts" }, "mac"],
  [{ q: "/Users/ann/shop/src/net/retry.ts" }, "mac"],
  [{ q: "C:\\src\\shop\\README.md" }, "windows"],
  [{ q: "users" }, ""],
  [{ q: "plan wombat" }, "attached"],
  [{ repo: "git@git.example.com:acme/shop.git" }, "mac"],
  [{ repo: "https://me:secret@git.example.com:8443/acme/shop/" }, "mac"],
  [{ branch: "fix/Retry" }, "mac"],
  [{ branch: "fix" }, ""],
  [{ origin: "subagent", file: "retry.ts" }, "windows"],
])("%j finds %j", async (filters, expected) => {
  const found = await admin.list(filters);
  expect(
    found
      .map(({ generation_id }) => generation_id)
      .sort()
      .join(" "),
  ).toBe(expected);
});

it("takes any one of several edited paths, and refuses too many", async () => {
  const { exchanges } = await admin.get("/v1/exchanges?edited=README.md&edited=src/net/retry.ts&edited=none");
  expect(exchanges).toHaveLength(2);
  const { status, text } = await admin.call("GET", `/v1/exchanges?${"edited=a&".repeat(101)}`);
  expect([status, text]).toEqual([400, expect.stringContaining("100")]);
});

it("finds an old path on the first page, among hundreds that end nearly so", async () => {
  const edit = (name, path, started_at) => line(name, "/shop", { files_edited: [`/shop/${path}`], started_at });
  await importLines([edit("old", "cart/src/ui/index.ts", "2026-01-01T12:00Z")]);
  for (const batch of [0, 1, 2]) {
    await importLines(
      Array.from({ length: 150 }, (_, index) => edit(`${batch}-${index}`, "tax/src/ui/index.ts", "2026-02-01T12:00Z")),
    );
  }
  for (const filter of ["file", "edited"]) {
    expect(await admin.get(`/v1/exchanges?${filter}=cart/src/ui/index.ts`)).toMatchObject({
      exchanges: [{ generation_id: "old" }],
      next_cursor: null,
    });
  }
});
