import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { afterAll, expect, test } from "vitest";
import { turn } from "../support/turn.ts";
import { accessibilityFaults, eventually, inBrowser, textsOf } from "./browser.ts";

/** It takes every exchange but those whose prompt is a status to answer with. */
const webhook = createServer(async (request, response) => {
  response.writeHead(Number((await json(request)).data.prompt) || 204).end();
}).listen(0, "127.0.0.1");
await once(webhook, "listening");
afterAll(() => webhook.close());

const settings = {
  TURNLOG_TTL_SECONDS: "1",
  TURNLOG_WEBHOOK_URL: `http://127.0.0.1:${webhook.address().port}/`,
  TURNLOG_WEBHOOK_SECRET: "whsec_YS1tYWRlLXVwLXdlYmhvb2stc2VjcmV0",
};

const findings = (page) => textsOf(page, ".findings :is(li, .all-well)");
const ALL_WELL = [" Nothing needs attention"];

function suite(rig) {
  test("a stray request is no alarm, and a refusal is one until it is acknowledged", async () => {
    await rig.server.as(null).send({});
    const page = await rig.open("#/status");
    await textsOf(page, "#rejections .badge").toEqual(["Stray request"]);
    await findings(page).toEqual(ALL_WELL);

    await rig.server.send("{");
    await rig.server.send(turn().event("afterSomethingNew"));
    await page.keyboard.press("r");
    await findings(page).toEqual([expect.stringContaining("1 kind of refusal"), expect.stringContaining("event name")]);
    await page.getByRole("button", { name: "Acknowledge" }).click();
    await findings(page).toEqual(ALL_WELL);
    await textsOf(page, "#rejections .badge").toEqual(["Acknowledged", "Stray request"]);
  });

  test("a laptop whose token was revoked is locked out by name, until it is retired", async () => {
    const laptop = await rig.server.mint("ingest", "locked@example.com");
    const from = (backlog) => ({ headers: { "turnlog-sender": `id=one; machine=<b>mini; backlog=${backlog}` } });
    await laptop.sendAll([turn().stop()], from(0));
    await rig.server.must("DELETE", `/v1/tokens/${laptop.tokenId}`);
    await laptop.send(turn().stop(), from(2));
    const page = await rig.open("#/status");
    await findings(page).toContain(" 1 laptop is locked out");
    await textsOf(page, "#laptops tbody tr").toEqual([
      expect.stringMatching(/^locked@example.com<b>mini.*Locked out.*revoked.*now3/),
    ]);

    await page.getByRole("button", { name: "Retire <b>mini" }).click();
    expect(await accessibilityFaults(page)).toEqual([]);
    await page.getByRole("dialog").getByRole("button", { name: "Retire" }).click();
    await textsOf(page, "#laptops tbody tr").toEqual([]);
  });

  test.for(["let in again", "retired"])("a locked-out laptop that is %s leaves no warning", async (fate) => {
    const { server } = rig;
    const [id, user] = [fate.replaceAll(" ", "-"), "back@example.com"];
    const from = { headers: { "turnlog-sender": `id=${id}; machine=${id}` } };
    const laptop = await server.mint("ingest", user);
    await laptop.sendAll([turn().stop()], from);
    await server.must("DELETE", `/v1/tokens/${laptop.tokenId}`);
    await laptop.send(turn().stop(), from);
    const refusal = () =>
      eventually(async () => (await server.get("/v1/rejections")).rejections.find((one) => one.sender_id === id));
    await refusal().toMatchObject({ user, state: "open" });
    if (fate === "retired") {
      await server.must("DELETE", `/v1/laptops/${id}`);
      await laptop.send(turn().stop(), from);
    } else await (await server.mint("ingest", user)).sendAll([turn().stop()], from);
    await refusal().toMatchObject({ state: "cleared", count: fate === "retired" ? 2 : 1 });
    await findings(await rig.open("#/status")).toEqual(ALL_WELL);
  });

  test("a healthy Claude Code leaves the page clean, and its laptop is listed again after it was retired", async () => {
    const laptop = await rig.server.mint("ingest", "healthy@example.com");
    const from = { query: "?agent=claude-code", headers: { "turnlog-sender": "id=healthy; machine=healthy" } };
    const common = { session_id: "chat", prompt_id: "one", cwd: "/shop", permission_mode: "default" };
    const state = { stop_hook_active: false, effort: {}, context_window: {}, background_tasks: [], session_crons: [] };
    await laptop.sendAll([{ ...common, ...state, hook_event_name: "Stop", last_assistant_message: "Done." }], from);
    const listed = () => eventually(async () => (await rig.server.get("/v1/status")).senders.map(({ id }) => id));
    await listed().toContain("healthy");
    await rig.server.must("DELETE", "/v1/laptops/healthy");
    await listed().not.toContain("healthy");
    await laptop.sendAll([{ ...common, hook_event_name: "UserPromptSubmit", prompt: "Go on" }], from);
    await listed().toContain("healthy");
    const page = await rig.open("#/status");
    await textsOf(page, "#laptops tbody tr").toContainEqual(expect.stringMatching(/^healthy@example.com.*Active/));
    await findings(page).toEqual(ALL_WELL);
    await textsOf(page, "#store .figures div").toContain("Limit reached inOver 10 years");
  });

  test("a webhook that was stopped is resumed, and shows one exchange waiting and one given up", async () => {
    const { server } = rig;
    await server.must("POST", "/v1/status/acknowledge");
    const lane = () => eventually(async () => (await server.get("/v1/status")).forwarding[0]);
    await server.sendAll(turn().pair("410"));
    await lane().toMatchObject({ stopped_at: expect.any(String), abandoned: 1 });
    const page = await rig.open("#/status");
    await findings(page).toContain(" Forwarding to webhook is stopped, as it answered 410");
    await page.getByRole("button", { name: "Resume" }).click();
    await page.getByRole("dialog").getByRole("button", { name: "Resume" }).click();
    await lane().toMatchObject({ stopped_at: null });

    await server.sendAll(turn().pair("500"));
    await lane().toMatchObject({ waiting: 1, abandoned: 1 });
    await server.sendAll(turn().pair("Welcome"));
    await lane().toMatchObject({ last_success_at: expect.any(String) });

    await page.reload();
    await textsOf(page, '#forwarding :is([data-column="Waiting"], [data-column="Given up"])').toEqual([
      "1",
      expect.stringMatching(/^1 /),
    ]);
    await findings(page).toEqual(
      expect.arrayContaining([" 1 delivery to webhook given up so far", " 1 exchange waits for webhook"]),
    );
    await page.getByRole("button", { name: "Acknowledge" }).click();
    await findings(page).not.toContainEqual(expect.stringContaining("given up"));
    await textsOf(page, "#forwarding .badge").toEqual([expect.stringMatching(/Retrying|Failing/)]);
  });
}

inBrowser("the status page", suite, { settings });
