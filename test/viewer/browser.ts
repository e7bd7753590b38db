import { readFileSync } from "node:fs";
import axe from "axe-core";
import { chromium, firefox } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished } from "vitest";
import { programsNamed } from "../cli/support/run.ts";
import { Server } from "../support/server.ts";

const IS_FIREFOX = process.env.TURNLOG_TEST_BROWSER === "firefox";
// The headless shell comes first: the whole browser spends more time on its own windows than on the pages.
const CHROMIUMS = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"];
const PROGRAMS = IS_FIREFOX ? ["firefox-esr", "firefox"] : CHROMIUMS;
const [BROWSER] = PROGRAMS.flatMap(programsNamed);

const PATIENCE_MS = 30_000;

export const PHONE = { viewport: { width: 360, height: 740 }, hasTouch: true, isMobile: true };

/** `expect` for a value that the page will reach. */
export function eventually(read) {
  return expect.poll(read, { timeout: PATIENCE_MS });
}

export function textsOf(page, selector) {
  return eventually(() => page.locator(selector).allTextContents());
}

/** A suite with a real server and a real browser of its own. `define` gets an object that has both once it runs. */
export function inBrowser(title, define, { settings = {}, ...serverOptions } = {}) {
  describe.skipIf(!BROWSER && !process.env.TURNLOG_TEST_THOROUGH)(title, () => {
    const rig = { open: (hash, options) => open(rig, hash, options) };
    beforeAll(async () => {
      if (!BROWSER) throw new Error(`${PROGRAMS[0]} is not on PATH`);
      rig.browser = await (IS_FIREFOX
        ? firefox.launch({ executablePath: BROWSER, channel: "moz-firefox" })
        : chromium.launch({ executablePath: BROWSER, args: ["--disable-gpu", "--disable-quic"] }));
      rig.server = await Server.start(settings, serverOptions);
    });
    afterAll(() => Promise.all([rig.browser?.close(), rig.server?.stop()]));
    define(rig);
  });
}

/**
 * Opens the viewer in a new profile and signs in, unless `token` is null. Whatever the test does then, it fails if
 * the page asks any origin but the server and its provider for anything, puts the token into a URL, breaks its policy, opens a dialog or throws.
 */
async function open({ browser, server }, hash = "", { token = server.token, prepare, ...options } = {}) {
  const defaults = { viewport: { width: 1280, height: 800 }, locale: "en-GB", timezoneId: "UTC" };
  const context = await browser.newContext({
    ...defaults,
    permissions: IS_FIREFOX ? [] : ["clipboard-read", "clipboard-write"],
    ...options,
  });
  context.setDefaultTimeout(PATIENCE_MS);
  const page = Object.assign(await context.newPage(), { faults: [], requested: [] });
  const origins = [server.url, server.settings.TURNLOG_OIDC_ISSUER];
  const check = (url) => {
    if (!origins.includes(new URL(url).origin)) page.faults.push(`another origin: ${url}`);
    if (url.includes(token ?? server.token)) page.faults.push(`token in a URL: ${url}`);
  };
  await context.route(
    (url) => !origins.includes(url.origin),
    (route) => route.abort(),
  );
  await context.exposeFunction("reportFault", (fault) => page.faults.push(fault));
  await context.addInitScript(() =>
    addEventListener("securitypolicyviolation", (event) => reportFault(`policy: ${event.effectiveDirective}`)),
  );
  context.on("request", (request) => {
    page.requested.push(request.url());
    check(request.url());
  });
  page.on("framenavigated", (frame) => frame.url() === "about:blank" || check(frame.url()));
  page.on("pageerror", (error) => page.faults.push(`thrown: ${error.message}`));
  page.on("dialog", (dialog) => page.faults.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
  onTestFinished(async () => {
    await context.close();
    expect(page.faults).toEqual([]);
  });
  await prepare?.(page);
  await page.goto(`${server.url}/${hash}`);
  if (token !== null) await signIn(page, token).then(() => page.locator(".shell").waitFor());
  return page;
}

export async function signIn(page, token) {
  await page.getByLabel("Token").fill(token);
  await page.keyboard.press("Enter");
}

export function settled(page) {
  return eventually(() => page.locator('.skeleton, [aria-busy="true"]').count()).toBe(0);
}

/** What axe-core finds wrong with the page as it stands. */
export async function accessibilityFaults(page) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => window.axe.run({ preload: false }));
  return violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html.slice(0, 120)}`));
}

/** The panes that one would have to scroll sideways. */
export function overflowing(page) {
  return page
    .locator("html, .top, .page, .rows, .reader-pane")
    .evaluateAll((all) => all.filter((pane) => pane.scrollWidth > pane.clientWidth).map((pane) => pane.className));
}

export function problem(status, code, detail) {
  return { status, contentType: "application/problem+json", body: JSON.stringify({ status, code, detail }) };
}

/** Its top is what one sees there, and no bar covers it. */
export function isInView(locator) {
  return eventually(() =>
    locator.evaluate((element) => {
      const { left, top } = element.getBoundingClientRect();
      return element.contains(document.elementFromPoint(left + 20, top + 5));
    }),
  );
}

export function hashOf(page) {
  return eventually(() => new URL(page.url()).hash);
}

export function importLines(server, lines) {
  return server.must(
    "POST",
    "/v1/import",
    lines.map((line) => JSON.stringify({ agent: "cursor", ...line })).join("\n"),
  );
}

export async function downloaded(page, label) {
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByText(label).click()]);
  return readFileSync(await download.path(), "utf8");
}
