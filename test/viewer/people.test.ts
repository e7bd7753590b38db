// Signing in through a real provider, and the pages for people.

import { hostname } from "node:os";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { addDays } from "../../schema/time.ts";
import { Checkout, deskFor, may } from "../hook/ask/desk.ts";
import { Laptop } from "../support/laptop.ts";
import { startProvider } from "../support/provider.ts";
import { turn } from "../support/turn.ts";
import { accessibilityFaults, eventually, inBrowser, overflowing, PHONE, settled, textsOf } from "./browser.ts";

const provider = await startProvider();
afterAll(() => provider.stop());

const BOSS = "boss@example.com";
const MACHINE = hostname().split(".")[0];

const button = (page, name) => page.getByRole("button", { name, exact: true });
const pages = (page) => eventually(async () => (await page.locator(".top nav a").allTextContents()).join("").trim());
const signInLink = (page) => page.getByRole("link", { name: "Sign in with your work account" });

async function signInAs(page, user) {
  await signInLink(page).click();
  await page.getByLabel("Address").fill(user);
  await button(page, "Continue").click();
  await page.locator(".shell").waitFor();
  return page;
}

async function confirm(page, verb) {
  await button(page.getByRole("dialog"), verb).click();
  await page.getByRole("dialog").waitFor({ state: "hidden" });
}

async function looksRight(page) {
  await settled(page);
  expect([await accessibilityFaults(page), await overflowing(page)]).toEqual([[], []]);
}

async function secondTab(page, hash) {
  const tab = await page.context().newPage();
  await tab.goto(new URL(hash, page.url()).href);
  return tab;
}

function suite(rig) {
  const openAs = async (user, hash = "", options = {}) =>
    signInAs(await rig.open(hash, { token: null, ...options }), user);

  test("from sharing a conversation to a teammate's link, why and continue, and back", async () => {
    const [author, mate] = ["author@example.com", "mate@example.com"];
    const laptop = deskFor(await rig.server.mint("read", mate), { onTestFinished });
    const checkout = new Checkout(rig.server, laptop);
    checkout.write("vat.ts", "round(total)").commit(may(3));
    const of = (conversation_id) => ({ user: author, conversation_id });
    await checkout.turns(
      ["Round the total", may(2), "vat.ts", of("vat")],
      ["My private doubt", may(1), "vat.ts", of("doubt")],
    );
    const [{ id }] = await rig.server.list({ conversation_id: "vat" });
    const reader = await openAs(mate, `#/exchanges/${id}`);
    await reader.getByText("It may not have been shared with you").waitFor();
    expect([await reader.locator("body").textContent(), await checkout.why("vat.ts")]).toEqual([
      expect.not.stringMatching(/Round|author/),
      [],
    ]);

    const page = await openAs(author, "#/conversations/vat");
    await page.getByRole("link", { name: "Share", exact: true }).click();
    await textsOf(page, "#covered td a").toEqual(["Round the total"]);
    await textsOf(page, "#readers td:first-child").toEqual([BOSS, "Whoever holds a token for everyone's exchanges"]);
    await page.getByLabel("People").fill(`"Mate, M." <${mate}>; typo@exmaple.com`);
    await button(page, "Share").click();
    await page.getByText("typo@exmaple.com cannot sign in").waitFor();
    await page.getByLabel("People").fill(`"Mate, M." <${mate}>;`);
    await page.getByLabel("A week").check();
    await button(page, "Share").click();
    await textsOf(page, "#readers tr:first-child td:first-child").toEqual([mate]);
    await looksRight(page);

    const linked = await openAs(mate, `#/exchanges/${id}`, PHONE);
    await textsOf(linked, ".is-target .who:not(.agent)").toEqual([author]);
    await textsOf(linked, ".resume code").toEqual([`turnlog continue ${id}`]);
    expect(await linked.getByRole("link", { name: "Share", exact: true }).count()).toBe(0);
    await looksRight(linked);
    await reader.goto(`${rig.server.url}/#/conversations`);
    await reader.getByLabel("Shared", { exact: true }).selectOption("Shared with me");
    await textsOf(reader, ".row-title").toEqual(["Round the total"]);
    await textsOf(reader, 'select[aria-label="User"] option').toEqual(["Any user", author]);
    expect(await checkout.why("vat.ts")).toEqual(["Round the total"]);
    expect((await laptop.must("continue", id, "--print")).stdout).toContain("> Round the total");

    await page.getByRole("link", { name: "Me", exact: true }).click();
    await looksRight(page);
    await button(page, `End the share with ${mate}`).click();
    await eventually(() => checkout.why("vat.ts")).toEqual([]);
  });

  test("from a first sign-in to an enrolled laptop, a found exchange and an offboarding", async () => {
    const { server } = rig;
    const laptop = new Laptop();
    onTestFinished(() => laptop.remove());
    const { link, code, ended } = await laptop.startLogin("--url", server.url);
    const ann = await rig.open(new URL(link).hash, { token: null });
    await signInLink(ann).waitFor();
    await looksRight(ann);
    await signInAs(ann, "ann@example.com");
    await textsOf(ann, ".user-code, .enrol bdi, .enrol strong").toEqual([code, MACHINE, "ann@example.com"]);
    await looksRight(ann);
    expect((await server.get("/v1/tokens?user=ann@example.com")).tokens).toEqual([]);
    expect(await ann.locator(".enrol").textContent()).not.toContain("Austin");
    await button(ann, "Approve").click();
    expect(await ended).toMatchObject({ code: 0, stdout: expect.stringContaining("as ann@example.com") });

    await laptop.fireAll(turn({ user_email: null }).pair("Why does the narwhal leak?"));
    await laptop.must("flush");
    await ann.getByRole("searchbox").fill("narwhal");
    await textsOf(ann, ".row-title").toEqual(["Why does the narwhal leak?"]);
    await pages(ann).toBe("Exchanges Conversations Usage Me");

    const boss = await openAs(BOSS, "#/exchanges?q=narwhal");
    await textsOf(boss, ".row-title").toEqual(["Why does the narwhal leak?"]);
    await ann.getByRole("link", { name: "Me", exact: true }).click();
    await textsOf(ann, "#laptops tbody tr").toEqual([expect.stringContaining(MACHINE)]);
    await textsOf(ann, "#readers tbody tr").toContainEqual(expect.stringContaining(`${BOSS}Read search results`));
    await looksRight(ann);

    await boss.getByRole("link", { name: "People" }).click();
    await button(boss, "Offboard ann@example.com").click();
    await confirm(boss, "Offboard");
    await boss.getByText("2 tokens revoked").waitFor();
    await looksRight(boss);
    await eventually(async () => (await laptop.turnlog("search")).stderr).toContain("has been ended");
    await ann.getByLabel("Refresh").click();
    await ann.getByText("Your sign-in has ended").waitFor();
    await laptop.fireAll(turn({ user_email: null }).pair("After leaving"));
    expect((await laptop.turnlog("flush")).code).toBe(1);
    expect(await server.list({ user: "ann@example.com", status: "all" })).toHaveLength(1);

    await boss.goto(`${server.url}/#/audit?user=ann@example.com`);
    await textsOf(boss, "#audit tbody").toEqual([
      expect.stringMatching(/Offboarded.*Read search results.*Enrolled a laptop/),
    ]);
    await looksRight(boss);
    await boss.getByLabel("Did").selectOption("Offboarded");
    await button(boss, "Filter").click();
    await textsOf(boss, '#audit [data-column="Who"]').toEqual([BOSS]);

    const at = await boss.locator("#audit time").getAttribute("datetime");
    const day = await boss.evaluate((time) => new Date(time).toLocaleDateString("sv"), at);
    await boss.goto(`${server.url}/#/audit?action=offboard&until=${addDays(day, -1)}`);
    await boss.getByText("No entry matches.").waitFor();
    await boss.goto(`${server.url}/#/audit?action=offboard&user=ann@example.com&since=${day}&until=${day}`);
    await textsOf(boss, '#audit [data-column="Who"]').toEqual([BOSS]);
  });

  test("on a phone: a typed code, a denial, and a laptop that is retired", async () => {
    const anyone = rig.server.as(null);
    const ask = () => anyone.must("POST", "/auth/device", { machine: "<b>mini" });
    const collect = ({ device_code }) => anyone.call("POST", "/auth/device/token", { device_code });
    const [denied, approved] = [await ask(), await ask()];
    const page = await rig.open("#/enrol", PHONE);
    await page.getByText("A person approves a laptop").waitFor();
    await signInAs(page, "bo@example.com");
    for (const typed of ["XXXX-XXXX", ` ${denied.user_code.toLowerCase().replace("-", " ")}`]) {
      await page.getByLabel("Code").fill(typed);
      await button(page, "Continue").click();
      await page.locator(typed.startsWith("X") ? ".enrol .problem" : ".user-code").waitFor();
    }
    await textsOf(page, ".enrol bdi").toEqual(["<b>mini"]);
    await looksRight(page);
    await button(page, "Deny").click();
    await page.getByText("The laptop was denied").waitFor();
    expect((await collect(denied)).status).toBe(403);

    await page.goto(approved.verification_uri_complete);
    await button(page, "Approve").click();
    await page.getByText("The laptop is approved").waitFor();
    const { hook } = (await collect(approved)).json;
    await anyone.as(hook.token).sendAll([turn().stop()], { headers: { "turnlog-sender": "id=mini; machine=mini" } });
    await page.getByRole("link", { name: "My laptops" }).click();
    await looksRight(page);
    await button(page, "Retire <b>mini").click();
    await confirm(page, "Retire");
    await page.getByText("No laptop sends in your name").waitFor();
    await eventually(async () => (await anyone.as(hook.token).call("GET", "/v1/whoami")).status).toBe(401);
  });

  test("an enrolled laptop that is retired on the status page and sends again has its last event on its owner's page", async () => {
    const anyone = rig.server.as(null);
    const code = await anyone.must("POST", "/auth/device", { machine: "returner" });
    const owner = await openAs("flo@example.com", `#/enrol/${code.user_code}`);
    await button(owner, "Approve").click();
    await owner.getByRole("link", { name: "My laptops" }).click();
    const { hook } = await anyone.must("POST", "/auth/device/token", { device_code: code.device_code });
    onTestFinished(() => rig.server.must("DELETE", `/v1/laptops/${hook.laptop}`));
    const send = () =>
      anyone
        .as(hook.token)
        .sendAll([turn().stop()], { headers: { "turnlog-sender": "id=returner; machine=returner" } });
    const lastEvent = '#laptops [data-column="Last event"]';
    await owner.reload();
    await textsOf(owner, lastEvent).toEqual(["None yet"]);

    const shownTime = () => eventually(() => owner.locator(`${lastEvent} time`).getAttribute("datetime"));
    const listed = async () => (await rig.server.get("/v1/status")).senders.find(({ id }) => id === "returner");
    await send();
    await eventually(listed).toBeDefined();
    const first = await listed();
    const status = await rig.open("#/status");
    await button(status, "Retire returner").click();
    await confirm(status, "Retire");
    await eventually(listed).toBeUndefined();
    await owner.reload();
    await shownTime().toBe(first.last_event_at);

    await send();
    await eventually(listed).toBeDefined();
    const { last_event_at } = await listed();
    expect(last_event_at > first.last_event_at).toBe(true);
    await owner.reload();
    await shownTime().toBe(last_event_at);
  });

  test("erasing asks first, and is offered only for one's own", async () => {
    const { server } = rig;
    const own = { user_email: "cy@example.com", conversation_id: "cy/1" };
    for (const prompt of ["First", "Second", "Third"]) await server.sendAll(turn(own).pair(prompt));
    await server.sendAll(turn({ conversation_id: "theirs" }).pair("Theirs"));
    await server.must("PUT", "/v1/people/cy@example.com", { role: "reader" });
    const left = () =>
      eventually(async () => (await server.list({ conversation_id: "cy/1" })).map(({ prompt }) => prompt));
    const page = await openAs("cy@example.com", "#/conversations/theirs");
    await textsOf(page, ".prompt").toEqual(["Theirs"]);
    expect(await page.getByLabel(/^Erase/).count()).toBe(0);

    await page.goto(`${server.url}/#/conversations/cy%2F1`);
    await page.getByLabel("Erase this exchange").nth(1).click();
    await textsOf(page, "dialog blockquote").toEqual(["Second"]);
    await looksRight(page);
    await page.keyboard.press("Enter");
    await page.getByRole("dialog").waitFor({ state: "hidden" });
    await left().toEqual(["Third", "Second", "First"]);
    await page.getByLabel("Erase this exchange").nth(1).click();
    await confirm(page, "Erase");
    await textsOf(page, ".prompt").toEqual(["First", "Third"]);
    await button(page, "Erase this conversation").click();
    await confirm(page, "Erase");
    await left().toEqual([]);
    await textsOf(page, ".row-title").not.toContain("First");
    expect(page.url()).toBe(`${server.url}/#/conversations`);
  });

  test("a changed role reaches an open tab at its next page", async () => {
    const page = await openAs("eve@example.com");
    await pages(page).toBe("Exchanges Conversations Usage Me");
    await rig.server.must("PUT", "/v1/people/eve@example.com", { role: "admin" });
    await page.keyboard.press("2");
    await pages(page).toContain("Status");
  });

  test("an admin sets roles and makes tokens, and each gets the pages that fit", async () => {
    const { server } = rig;
    const di = await openAs("di@example.com", "#/people");
    await di.getByText("are for admins").waitFor();
    const boss = await openAs(BOSS, "#/people", PHONE);
    await boss.getByLabel("Find a person").fill("di@");
    await button(boss, "Set role di@example.com").click();
    await boss.getByRole("radio", { name: /^admin/ }).check();
    await looksRight(boss);
    await confirm(boss, "Set role");
    await textsOf(boss, '#people [data-column="Role"]').toEqual(["admin"]);
    await looksRight(boss);
    await di.getByLabel("Refresh").click();
    await pages(di).toBe("Exchanges Conversations Usage Status People Me");

    await di.getByRole("link", { name: "Tokens", exact: true }).click();
    await button(di, "Make a token").click();
    await di.getByLabel("Name", { exact: true }).fill("finance");
    await di.getByRole("radio", { name: /^totals/ }).check();
    await di.getByLabel("Days until").fill("30");
    await looksRight(di);
    await confirm(di, "Make a token");
    const finance = await rig.open("", { token: await di.locator("#minted code").textContent() });
    await textsOf(finance, "h1").toEqual(["Usage"]);
    await pages(finance).toBe("Usage");
    await settled(finance);
    expect(await finance.locator("[role=alert], search").count()).toBe(0);
    await di.getByLabel("Refresh").click();
    await di.setViewportSize({ width: 900, height: 700 });
    await looksRight(di);

    await button(boss, "Offboard di@example.com").click();
    await confirm(boss, "Offboard");
    await boss.getByRole("link", { name: "Review these tokens" }).click();
    await textsOf(boss, "#tokens tbody tr").toEqual([
      expect.stringMatching(/^finance.*totalsAnyone.*by di@example.comjust now/),
    ]);
    await looksRight(boss);
    await button(boss, "Revoke finance").click();
    await confirm(boss, "Revoke");
    await boss.getByText(/No token matches|None has been made/).waitFor();

    await boss.getByRole("link", { name: "People and roles" }).click();
    await button(boss, "Restore di@example.com").click();
    await boss.getByRole("radio", { name: /^analyst/ }).check();
    await confirm(boss, "Restore");
    await di.reload();
    await signInAs(di, "di@example.com");
    await di.goto(`${server.url}/#/exchanges?user=dev@example.com`);
    await di.getByText("You see only your own exchanges").waitFor();
    expect((await server.get("/v1/people")).people).toContainEqual(
      expect.objectContaining({ user: "di@example.com", role: "analyst", offboarded_at: null }),
    );
  });

  test("an admin is kept from mistakes with addresses, and passes one on to someone else", async () => {
    const { server } = rig;
    const user = "gus+dev@example.com";
    await server.sendAll([...turn({ user_email: user }).pair("Kept"), ...turn({ user_email: user }).pair("Erased")]);
    await server.must("DELETE", `/v1/exchanges/${(await server.list({ user }))[0].id}`);
    const gus = await openAs(user, "#/me");
    await textsOf(gus, "#readers tbody tr").toContainEqual(
      expect.stringContaining('token "TURNLOG_ADMIN_TOKEN"Erased an exchange'),
    );
    const boss = await openAs(BOSS, `#/exchanges?user=${user}`, PHONE);
    await textsOf(boss, ".row-title").toEqual(["Kept"]);

    await boss.goto(`${server.url}/#/people`);
    for (const [verb, typed, refusal] of [
      ["Add a person", user, "is listed already"],
      ["Offboard by address", "gus+dev", `Do you mean ${user}?`],
    ]) {
      await button(boss, verb).click();
      await boss.getByLabel("Address", { exact: true }).fill(typed);
      await button(boss.getByRole("dialog"), verb).click();
      await boss.getByRole("alert").getByText(refusal).waitFor();
      await button(boss, "Cancel").click();
    }
    await button(boss, "Offboard by address").click();
    await boss.getByLabel("Address", { exact: true }).fill("guss@example.com");
    await confirm(boss, "Offboard by address");
    await boss.getByText("no access has ended").waitFor();
    await looksRight(boss);
    await button(boss, "Remove guss@example.com").click();
    await confirm(boss, "Remove");
    await textsOf(boss, '#people [data-column="Person"]').not.toContain("guss@example.com");

    provider.claims.set("newcomer", { email: user });
    const next = await rig.open("", { token: null });
    const continueAsNewcomer = async (link) => {
      await link.click();
      await next.getByLabel("Address").fill("newcomer");
      await button(next, "Continue").click();
    };
    await continueAsNewcomer(signInLink(next));
    await next.getByText("ask an admin to release it").waitFor();
    await button(boss, `Release ${user}`).click();
    await boss.getByRole("radio", { name: /^Someone else/ }).check();
    await looksRight(boss);
    await confirm(boss, "Release");
    await continueAsNewcomer(next.getByRole("link", { name: "Try again" }));
    await next.getByLabel(`Sign out (${user})`).waitFor();
    expect(await server.list({ user })).toEqual([]);
  });

  test("signing out ends the cookie in every tab, and the next person gets a clean start", async () => {
    const page = await openAs("ed@example.com", "#/exchanges?q=private");
    const tab = await secondTab(page, "#/exchanges?q=private&user=ed@example.com");
    await tab.locator(".shell").waitFor();
    const cookie = (await page.context().cookies()).map(({ name, value }) => `${name}=${value}`).join("; ");
    const statusOfCookie = async () =>
      (await rig.server.as(null).call("GET", "/v1/whoami", undefined, { cookie })).status;

    await page.route("**/auth/logout", (route) => route.abort(), { times: 1 });
    await page.getByLabel("Sign out").click();
    await page.getByText("You are not signed out yet").waitFor();
    expect(await statusOfCookie()).toBe(200);
    await button(page, "Try again").click();
    for (const each of [page, tab]) await signInLink(each).waitFor();
    await eventually(statusOfCookie).toBe(401);

    await signInAs(page, "flo@example.com");
    for (const each of [page, tab]) {
      await each.getByLabel("Sign out (flo@example.com)").waitFor();
      expect([await each.getByRole("searchbox").inputValue(), each.url()]).toEqual(["", `${rig.server.url}/`]);
    }
  });

  test("a view whose sign-in ended is kept for the same person, and cleared for another", async () => {
    const page = await openAs("gil@example.com", "#/exchanges?q=private");
    for (const [user, search] of [
      ["gil@example.com", "private"],
      ["hal@example.com", ""],
    ]) {
      await page.context().clearCookies();
      await page.reload();
      await signInAs(page, user);
      await eventually(() => page.getByRole("searchbox").inputValue()).toBe(search);
    }
  });

  test("a tab with a revoked token leaves a newer sign-in alone, and joins it", async () => {
    const old = await rig.server.mint("read");
    const page = await rig.open("", { token: old.token });
    const tab = await signInAs(await secondTab(page, "#/usage"), "ida@example.com");
    await rig.server.must("DELETE", `/v1/tokens/${old.tokenId}`);
    await page.getByLabel("Refresh").click();
    await tab.reload();
    for (const each of [page, tab]) await each.getByLabel("Sign out (ida@example.com)").waitFor();
  });

  test("with the cookie, a lockout shows, a refusal can be acknowledged, and an erased user leaves the menus", async () => {
    const { server } = rig;
    await server.sendAll(turn({ user_email: "erased@example.com" }).pair());
    await server.send("{");
    const laptop = await server.mint("ingest", "locked@example.com");
    const from = { headers: { "turnlog-sender": "id=locked; machine=air" } };
    await laptop.sendAll([turn().stop()], from);
    await server.must("DELETE", `/v1/tokens/${laptop.tokenId}`);
    await laptop.send(turn().stop(), from);
    const page = await openAs(BOSS, "#/status");
    await textsOf(page, "#laptops tbody tr").toEqual([expect.stringMatching(/^locked@example.com.*Locked out/)]);
    await button(page, "Retire air").click();
    await confirm(page, "Retire");
    await textsOf(page, "#laptops tbody tr").toEqual([]);
    await button(page, "Acknowledge").click();
    await textsOf(page, "#rejections .badge").toContain("Acknowledged");
    await page.getByRole("link", { name: "Exchanges" }).click();
    const listed = () => eventually(() => page.getByLabel("User", { exact: true }).getByText("erased@").count());
    await listed().toBe(1);
    await server.must("DELETE", "/v1/exchanges?user=erased@example.com");
    await page.evaluate(() => dispatchEvent(new Event("focus")));
    await listed().toBe(0);
  });
}

inBrowser("people", suite, { settings: provider.settings });
