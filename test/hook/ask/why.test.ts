// `turnlog why` as a real process, with real git and a real server.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startWorker } from "../../support/server.ts";
import { Checkout, deskFor, may } from "./desk.ts";

const [ONE, TWO, THREE] = ["one", "two", "three"].map((name) => `export const ${name} = priceOfTheCart("${name}");`);
const CART = "src/cart.ts";

let server = null;
beforeAll(async () => {
  server = await startWorker();
});
afterAll(() => server.stop());

/** Two commits, each of one line of the cart, an hour after its turn. */
async function twoCommits(context) {
  const shop = new Checkout(server, deskFor(server, context));
  shop.write(CART, ONE).commit(may(1), "Add one");
  shop.write(CART, ONE, TWO).commit(may(2), "Add two");
  await shop.turns(["first", may(1, "11:00"), CART], ["second", may(2, "11:00"), CART]);
  return shop;
}

test.concurrent("a file, a line and a commit lead to their turns, and to no other file's", async (context) => {
  const shop = await twoCommits(context);
  await shop.turns(
    ["same name, other folder", may(2, "11:10"), `old/${CART}`],
    ["other repository", may(2, "11:20"), CART, { repo: "git.example.com/acme/other", project: "shop" }],
    ["only attached", may(2, "11:30"), "x.ts", { attachments: [{ file_path: `/Users/mate/store/${CART}` }] }],
  );
  expect(await shop.why(CART)).toEqual(["second", "first"]);
  expect(await shop.why(`${CART}:1`)).toEqual(["first"]);
  expect(await shop.why(`${join(shop.desk.workspace, CART)}:2:14`)).toEqual(["second"]);
  expect(await shop.why("--commit", "HEAD~")).toEqual(["first"]);

  const cwd = join(shop.desk.workspace, "src");
  const { stdout, stderr } = await shop.desk.turnlogWith({ cwd }, "why", "cart.ts:2", "--tz", "Asia/Tokyo");
  expect(stdout).toMatch(/^Line 2 of src\/cart.ts comes from \w{8} "Add two" by Dev\./);
  expect(stdout).toMatch(
    /\n2026-05-02 20:00 {2}mate@example.com {2}codex.*\n {2}> second\n.*\n {2}http.*#\/exchanges\/\w{32}\n/,
  );
  expect(stderr).toMatch(/not proof.*sed.*rebase or a squash/);
  expect((await shop.desk.must("why", CART, "--limit", "1")).stderr).toContain("These are the latest 1.");
});

test.concurrent("renames are followed, staged ones too, and a name's later owner is left out", async (context) => {
  const shop = await twoCommits(context);
  shop.git("mv", CART, "src/bäsket [1].ts");
  shop.commit(may(3));
  shop.write(CART, "another file").commit(may(4));
  await shop.turns(["other owner", may(4, "11:00"), CART], ["renamed", may(5), "src/bäsket [1].ts"]);
  expect(await shop.why("src/bäsket [1].ts:1")).toEqual(["first"]);
  shop.git("mv", "src/bäsket [1].ts", "src/trolley.ts");
  expect(await shop.why("src/trolley.ts")).toEqual(["renamed", "second", "first"]);
  expect(await shop.why("src/trolley.ts:2")).toEqual(["second"]);
});

test.concurrent("an uncommitted line leads to the latest turns, and a deleted file keeps its own", async (context) => {
  const shop = await twoCommits(context);
  shop.write(CART, THREE, ONE, TWO).write("new.ts", THREE);
  expect((await shop.desk.must("why", `${CART}:1`)).stdout).toMatch(/no turn has edited the file since.*> second/s);
  await shop.turns(["third", may(3), CART], ["untracked", may(3), "new.ts"]);
  expect(await shop.why(`${CART}:1`)).toEqual(["third"]);
  expect(await shop.why(`${CART}:2`)).toEqual(["first"]);
  expect(await shop.why("new.ts:1")).toEqual(["untracked"]);
  rmSync(join(shop.desk.workspace, "src"), { recursive: true });
  expect(await shop.why(CART)).toEqual(["third", "second", "first"]);
});

test.concurrent("files that are committed one by one, or by the turn itself, keep their turns", async (context) => {
  const shop = await twoCommits(context);
  await shop.turns(
    ["tax", may(3, "09:00"), "tax.ts"],
    ["long", may(3, "10:00"), CART, { responded_at: may(3, "15:00") }],
  );
  shop.write("tax.ts", "tax").write(CART, ONE, TWO, THREE).commit(may(3), "The cart", CART);
  const tax = shop.commit(may(3, "13:00"));
  shop.write(CART, ONE, TWO, THREE, "four").commit(may(3, "14:00"));
  expect(await shop.why("--commit", tax)).toEqual(["tax"]);
  expect(await shop.why("--commit", "HEAD")).toEqual(["long"]);
});

test.concurrent("a rebase, an amend, a merge and a squash keep a branch's turns", async (context) => {
  const shop = await twoCommits(context);
  shop.git("switch", "-c", "topic");
  shop.write(CART, ONE, TWO, THREE).commit(may(3));
  shop.write(CART, ONE, TWO, THREE, "four").at(may(3, "14:00")).git("commit", "--all", "--amend", "--no-edit");
  await shop.turns(["third", may(3, "11:00"), CART], ["amended", may(3, "13:00"), CART], ["later", may(5), CART]);
  expect(await shop.why(`${CART}:4`)).toEqual(["amended", "third"]);

  shop.git("switch", "main");
  shop.write("tax.ts", "tax").commit(may(4));
  shop.at(may(4, "13:00")).git("merge", "--no-edit", "topic");
  expect(await shop.why("--commit", "HEAD")).toEqual(["amended", "third"]);
  shop.git("reset", "--hard", "HEAD~");
  shop.git("merge", "--squash", "topic");
  shop.commit(may(4, "13:00"));
  expect(await shop.why(`${CART}:3`)).toEqual(["amended", "third"]);
  shop.git("reset", "--hard", "HEAD~");
  // The rebase overwrites the time of the amend, as the manual says.
  shop.at(may(6)).git("rebase", "main", "topic");
  expect(await shop.why(`${CART}:3`)).toEqual(["third"]);
});

test.concurrent("a worktree, a fork and a shallow clone find the same turns", async (context) => {
  const shop = await twoCommits(context);
  shop.git("worktree", "add", "../elsewhere");
  expect(await shop.why(`../elsewhere/${CART}:1`)).toEqual(["first"]);
  shop.git("clone", "--depth=1", `file://${shop.desk.workspace}`, "../fork");
  shop.git("-C", "../fork", "remote", "set-url", "origin", "https://git.example.com/dev/fork");
  shop.git("-C", "../fork", "remote", "add", "upstream", `https://${shop.repo}`);
  const { stdout, stderr } = await shop.desk.must("why", `../fork/${CART}:1`);
  expect(stdout).toMatch(/older than this shallow clone's history.*> second.*> first/s);
  expect(stderr).toContain("This clone is shallow");
});

test.concurrent("a turn without a remote goes by its project, and a person's token finds only theirs", async (context) => {
  const shop = await twoCommits(context);
  await shop.turns(["mine", may(3), "mine.ts", { repo: null, project: "shop", user: "me@example.com" }]);
  await shop.turns(["theirs", may(4), "mine.ts"]);
  shop.desk.env.TURNLOG_TOKEN = (await server.mint("read", "me@example.com")).token;
  const { stdout, stderr } = await shop.desk.must("why", "mine.ts");
  expect([stdout.match(/> \w+/g), stderr]).toEqual([["> mine"], expect.stringContaining("the project's name, shop")]);
});

test.concurrent("a question that cannot be asked says why", async (context) => {
  const { desk } = await twoCommits(context);
  for (const [args, cause] of [
    [[], "Give either PATH"],
    [[`${CART}:3`], "has 2 lines, and no line 3"],
    [["src"], "is a folder"],
    [["gone.ts:1"], "does not exist"],
    [["--commit", "HEAD~2..HEAD"], "no single commit"],
    [["../notes.md"], "is in no checkout"],
  ]) {
    expect(await desk.turnlog("why", ...args)).toMatchObject({ code: 1, stderr: expect.stringContaining(cause) });
  }
});
