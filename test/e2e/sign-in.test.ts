// Signing in at a real provider, in a real browser.
import { afterAll, expect, it, onTestFinished } from "vitest";
import { startProvider } from "../support/provider.ts";
import { turn } from "../support/turn.ts";
import { eventually, inBrowser } from "../viewer/browser.ts";

const provider = await startProvider();
afterAll(() => provider.stop());

inBrowser(
  "signing in",
  (rig) => {
    async function newProfile() {
      const context = await rig.browser.newContext();
      onTestFinished(() => context.close());
      return context;
    }

    async function begin(context, returnTo = "/health") {
      const page = await context.newPage();
      await page.goto(`${rig.server.url}/auth/login?return_to=${encodeURIComponent(returnTo)}`);
      return page;
    }

    async function finish(page, address) {
      await page.getByLabel("Address").fill(address);
      await page.getByRole("button", { name: "Continue" }).click();
      await page.waitForURL(({ origin }) => origin === rig.server.url);
    }

    const statusOf = (page, method, path) =>
      page.evaluate(async (asked) => (await fetch(asked.path, asked)).status, { method, path });

    it("returns each tab to its link, hides the cookie from scripts, and ends it on the server", async () => {
      const context = await newProfile();
      const links = ["/health?a=1#/exchanges/1?q=a%20b", "/health#/usage"];
      const [first, second] = [await begin(context, links[0]), await begin(context, links[1])];
      await finish(first, "Dev@Example.com");
      await finish(second, "dev@example.com");
      expect([first.url(), second.url()]).toEqual(links.map((link) => rig.server.url + link));
      expect([await first.evaluate("document.cookie"), await statusOf(first, "GET", "/v1/exchanges")]).toEqual([
        "",
        200,
      ]);
      const cookies = (await context.cookies()).filter(({ name }) => name.startsWith("turnlog"));
      expect(cookies.map(({ name }) => name)).toEqual(["turnlog_session"]);
      expect(await statusOf(first, "POST", "/auth/logout")).toBe(204);
      await context.addCookies(cookies);
      expect(await statusOf(second, "GET", "/v1/exchanges")).toBe(401);
    });

    it("tells an outsider why, and lets them try again", async () => {
      const page = await begin(await newProfile());
      await finish(page, "dev@elsewhere.example");
      expect(await page.locator("main").innerText()).toContain("dev@elsewhere.example is not in a domain");
      await page.getByRole("link", { name: "Try again" }).click();
      await finish(page, "dev@example.com");
      expect(page.url()).toBe(`${rig.server.url}/health`);
      const { entries } = await rig.server.get("/v1/audit?action=sign_in_refused");
      expect(entries).toMatchObject([{ actor: "dev@elsewhere.example", detail: "domain" }]);
    });

    it("keeps the sign-in, and the record of a read, through a crash", async () => {
      const { server } = rig;
      const { headers } = await provider.signIn(server.url, "boss@example.com");
      const read = (path) => server.as(null).call("GET", path, undefined, headers);
      await server.sendAll(turn({ user_email: "read@example.com" }).pair());
      expect((await read("/v1/exchanges")).json.exchanges).toHaveLength(1);
      await server.kill();
      await server.up();
      const { entries } = (await read("/v1/audit?action=read")).json;
      expect(entries).toMatchObject([{ actor: "boss@example.com", users: ["read@example.com"] }]);
      expect(server.log).toContain(`${server.url}/auth/callback`);
    });

    it("says that the provider is down, and still takes events", async () => {
      await provider.stop();
      const page = await begin(await newProfile());
      await eventually(() => page.locator("main").innerText()).toContain("did not answer");
      await rig.server.sendAll(turn().pair());
    });
  },
  { settings: provider.settings },
);
