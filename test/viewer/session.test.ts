import { expect, test } from "vitest";
import { turn } from "../support/turn.ts";
import { accessibilityFaults, eventually, inBrowser, problem, signIn, textsOf } from "./browser.ts";

const kept = (page) =>
  page.evaluate(() => [sessionStorage, localStorage].map((storage) => [storage["turnlog.token"] ?? []].flat()));

async function secondTab(page, hash) {
  const tab = await page.context().newPage();
  await tab.goto(new URL(hash, page.url()).href);
  return tab;
}

inBrowser("getting in", (rig) => {
  test("an empty store shows how to install the hook, and then the first exchange", async () => {
    const { server } = rig;
    const page = await rig.open();
    const line = `curl -fsSO ${server.url}/turnlog.mjs && node turnlog.mjs install --url ${server.url} --token TOKEN`;
    await page.getByLabel("Copy the install command").click();
    await eventually(() => page.evaluate(() => navigator.clipboard.readText())).toBe(line);
    expect(await page.content()).not.toContain(server.token);
    expect(await accessibilityFaults(page)).toEqual([]);

    await page.getByRole("button", { name: "Make the token" }).click();
    await page.getByText("It is shown this once").waitFor();
    const made = (await page.locator(".command code").first().textContent()).split(" ").at(-1);
    expect((await server.as(made).call("GET", "/v1/exchanges")).status).toBe(403);
    await server.as(made).sendAll(turn().pair("The very first"));
    await page.getByRole("button", { name: "Check again" }).click();
    await textsOf(page, ".row-title").toEqual(["The very first"]);
  });

  test("the files need no token, carry the policy and are revalidated; other routes are left alone", async () => {
    const anyone = rig.server.as(null);
    for (const path of ["/", "/viewer/app.js", "/viewer/app.css", "/viewer/icon.svg"]) {
      const { status, headers } = await anyone.call("GET", path);
      expect(status).toBe(200);
      expect(headers.get("content-security-policy")).toMatch(/^default-src 'none'; script-src 'self';/);
      expect(headers.get("content-security-policy")).not.toMatch(/unsafe|\*|data:|https?:/);
      expect((await anyone.call("GET", path, undefined, { "if-none-match": headers.get("etag") })).status).toBe(304);
    }
    expect((await anyone.call("GET", "/viewer/app.js")).text.length).toBeLessThan(300_000);
    expect((await anyone.call("GET", "/health")).headers.get("cross-origin-opener-policy")).toBeNull();
  });

  test("the browser enforces the policy, and these tests would notice", async () => {
    const page = await rig.open();
    await page.evaluate(() => {
      try {
        document.body.innerHTML = "<b>parsed</b>";
      } catch {}
    });
    await eventually(() => page.faults).toEqual(["policy: require-trusted-types-for"]);
    expect(await page.getByText("parsed").count()).toBe(0);
    page.faults.length = 0;
  });

  test("a token that cannot read is refused with the reason, and not kept", async () => {
    const page = await rig.open("", { token: null });
    const laptop = await rig.server.mint("ingest");
    for (const [token, reason] of [
      ["not-the-token-of-this-server", "does not know that token"],
      [laptop.token, "can only write"],
      ["turnlog_…", "not a token"],
    ]) {
      await signIn(page, token);
      await textsOf(page, ".problem").toEqual([expect.stringContaining(reason)]);
    }
    expect(await kept(page)).toEqual([[], []]);
    expect(await accessibilityFaults(page)).toEqual([]);
  });

  test("a token is kept for the tab, or on request for the device, until one signs out", async () => {
    const { token } = rig.server;
    const page = await rig.open("#/usage?since=7d", { token: null });
    await signIn(page, `  "Authorization: Bearer ${token}" `);
    await page.locator(".shell").waitFor();
    await page.reload();
    await textsOf(page, ".pill.is-set > span").toEqual(["Last 7 days"]);
    expect(await kept(page)).toEqual([[token], []]);

    await page.getByLabel("Sign out").click();
    await page.getByLabel("Remember on this device").check();
    await signIn(page, token);
    await eventually(() => kept(page)).toEqual([[], [token]]);
    await page.getByLabel("Sign out").click();
    await eventually(() => kept(page)).toEqual([[], []]);
  });

  test("it works in a browser that blocks storage", async () => {
    const block = () => {
      for (const name of ["localStorage", "sessionStorage"]) {
        Object.defineProperty(window, name, { get: () => structuredClone(Symbol()) });
      }
    };
    const page = await rig.open("#/status", { prepare: (page) => page.addInitScript(block) });
    await page.getByRole("heading", { name: "Store" }).waitFor();
  });

  test("a personal token sees its own exchanges and no status", async () => {
    await rig.server.sendAll(turn({ user_email: "own@example.com" }).pair("Mine"));
    await rig.server.sendAll(turn({ user_email: "other@example.com" }).pair("Theirs"));
    const page = await rig.open("", await rig.server.mint("read", "own@example.com").then(({ token }) => ({ token })));
    await textsOf(page, ".row-title").toEqual(["Mine"]);
    expect(await page.getByRole("link", { name: "Status" }).count()).toBe(0);
    await page.goto(`${rig.server.url}/#/status`);
    await page.getByText("The status is for admins").waitFor();
    expect(page.requested.filter((url) => /v1\/(status|rejections)/.test(url))).toEqual([]);
  });

  test("a revoked token leads back to signing in, and then to the same view", async () => {
    const reader = await rig.server.mint("read");
    const page = await rig.open("#/conversations", { token: reader.token });
    await rig.server.must("DELETE", `/v1/tokens/${reader.tokenId}`);
    await eventually(async () => (await reader.call("GET", "/v1/whoami")).status).toBe(401);
    await page.keyboard.press("r");
    await page.getByText("no longer accepts your token").waitFor();
    expect(await kept(page)).toEqual([[], []]);
    await signIn(page, rig.server.token);
    await textsOf(page, "h1").toEqual(["Conversations"]);
  });

  test("signing out ends every tab, those that are away too, and leaves no search for the next person", async () => {
    const { token, url } = rig.server;
    const page = await rig.open("#/exchanges?q=private&user=own@example.com");
    const [open, away] = [await secondTab(page, "#/exchanges?q=private"), await secondTab(page, "#/usage")];
    for (const tab of [open, away]) await signIn(tab, token).then(() => tab.locator(".shell").waitFor());
    await away.goto(`${url}/health`);

    await page.getByLabel("Sign out").click();
    await away.goBack();
    for (const tab of [page, open, away]) await tab.getByLabel("Token").waitFor();
    expect(await Promise.all([page, open, away].map(kept))).toEqual(Array(3).fill([[], []]));
    for (const tab of [page, open]) {
      await signIn(tab, token);
      expect([await tab.getByRole("searchbox").inputValue(), tab.url()]).toEqual(["", `${url}/`]);
    }
    await open.reload();
    await open.locator(".shell").waitFor();
  });

  test("a view whose token was revoked is kept for the same person, and cleared for another", async () => {
    const { server } = rig;
    let token = await server.mint("read", "own@example.com");
    const page = await rig.open("#/exchanges?q=private", { token: token.token });
    for (const [user, search] of [
      ["own@example.com", "private"],
      ["other@example.com", ""],
    ]) {
      await server.must("DELETE", `/v1/tokens/${token.tokenId}`);
      await page.reload();
      token = await server.mint("read", user);
      await signIn(page, token.token);
      expect(await page.getByRole("searchbox").inputValue()).toBe(search);
    }
  });

  test.for([
    ["refreshes", (page) => page.getByLabel("Refresh").click()],
    ["reloads", (page) => page.reload()],
  ])("a tab with a revoked token that %s leaves a newer sign-in alone, and joins it", async ([, act]) => {
    const [old, { token }] = [await rig.server.mint("read"), rig.server];
    const page = await rig.open("", { token: old.token });
    const tab = await secondTab(page, "#/usage");
    await tab.getByLabel("Remember on this device").check();
    await signIn(tab, token);
    await tab.locator(".shell").waitFor();
    await rig.server.must("DELETE", `/v1/tokens/${old.tokenId}`);
    await act(page);
    await page.getByRole("link", { name: "Status" }).waitFor();
    expect(await kept(page)).toEqual([[], [token]]);
  });

  test("an erased user leaves the filter's menu without a refresh", async () => {
    for (const name of ["first", "second"]) await rig.server.sendAll(turn({ user_email: `erased-${name}` }).pair());
    const page = await rig.open();
    const menu = page.getByLabel("User", { exact: true });
    const erased = () => eventually(() => menu.getByText(/^erased-/).allTextContents());
    await erased().toEqual(["erased-first", "erased-second"]);
    await rig.server.must("DELETE", "/v1/exchanges?user=erased-first");
    await page.evaluate(() => dispatchEvent(new Event("focus")));
    await erased().toEqual(["erased-second"]);
    await rig.server.must("DELETE", "/v1/exchanges?user=erased-second");
    await menu.click();
    await erased().toEqual([]);
  });

  test("each kind of failure says what happened, and can be tried again", async () => {
    const page = await rig.open("#/status");
    await page.getByRole("heading", { name: "Store" }).waitFor();
    for (const [answer, message] of [
      [(route) => route.abort(), "cannot be reached"],
      [(route) => route.fulfill(problem(503, "unavailable", "The store is resting.")), "The store is resting."],
      [(route) => route.fulfill({ status: 502, body: "<h1>Bad gateway</h1>" }), "status 502"],
      [(route) => route.fulfill({ status: 200, body: "<h1>Hotel Wi-Fi</h1>" }), "did not come from turnlog"],
    ]) {
      await page.route("**/v1/status", answer, { times: 1 });
      await page.getByLabel("Refresh").click();
      await textsOf(page, "[role=alert]").toEqual([expect.stringContaining(message)]);
      await page.getByRole("button", { name: "Try again" }).click();
      await page.getByRole("heading", { name: "Store" }).waitFor();
    }
  });

  test("an outage at start-up does not cost the token", async () => {
    const page = await rig.open();
    await page.route("**/v1/whoami", (route) => route.abort(), { times: 1 });
    await page.reload();
    await page.getByRole("button", { name: "Try again" }).click();
    await page.locator(".shell").waitFor();
  });

  test("a token gets in while the route of sign-ins fails", async () => {
    const prepare = (page) =>
      page.route("**/auth/session", (route) => route.fulfill(problem(503, "unavailable", "Resting.")));
    const page = await rig.open("", { token: null, prepare });
    await page.getByRole("button", { name: "Use a token" }).click();
    await signIn(page, rig.server.token);
    await page.locator(".shell").waitFor();
    await page.reload();
    await page.locator(".shell").waitFor();
  });

  test("the theme follows the system until it is switched, and stays switched", async () => {
    const page = await rig.open("", { colorScheme: "dark" });
    const isDark = () => page.evaluate(() => Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)) < 50);
    expect(await isDark()).toBe(true);
    await page.getByLabel("Switch between light and dark").click();
    await page.reload();
    await eventually(isDark).toBe(false);
  });
});

inBrowser("the link of turnlog open", (rig) => {
  test("signs a browser in, once", async () => {
    const link = await rig.server.mint("admin");
    const page = await rig.open("", { token: null });
    await page.goto(`${rig.server.url}/#/open/${link.token}`);
    await page.reload();
    await page.locator(".shell").waitFor();
    expect(page.url()).toBe(`${rig.server.url}/#/exchanges`);
    expect((await link.call("GET", "/v1/whoami")).status).toBe(401);
    await page.reload();
    await page.locator(".shell").waitFor();
  });
});
