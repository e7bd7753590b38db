import { rmSync, writeFileSync } from "node:fs";
import { describe, expect } from "vitest";
import { eventually } from "../support/laptop.ts";
import { turn } from "../support/turn.ts";
import { test } from "./setting.ts";
import { json, page, problem } from "./stand-in.ts";

function editHooks(laptop, edit) {
  const settings = JSON.parse(laptop.read(".cursor/hooks.json"));
  edit(settings);
  laptop.write(".cursor/hooks.json", JSON.stringify(settings));
}

const answering = (answer) => (_, server) => Object.assign(server, { answer });

describe.concurrent("doctor", () => {
  test.for([
    ["a lost hook", (laptop) => editHooks(laptop, ({ hooks }) => delete hooks.stop), /hooks\.json: stop/],
    ["a lost version", (laptop) => editHooks(laptop, (settings) => delete settings.version), /hooks\.json: version/],
    ["a lost script", (laptop) => rmSync(laptop.files.script), /did not spool/],
    ["a lost bundle", (laptop) => rmSync(laptop.files.bundle), /turnlog\.mjs/],
    ["a lost program for the rules", (laptop) => rmSync(laptop.files.rulesProgram), /rules\.cjs/],
    ["a sender that fails", (laptop) => writeFileSync(laptop.files.bundle, "process.exit(1)"), /sender did not start/],
  ])("finds %s, which install fixes", async ([_, harm, finding], { laptop }) => {
    harm(laptop);
    const { code, stdout } = await laptop.turnlog("doctor");
    expect([code, stdout]).toEqual([1, expect.stringMatching(finding)]);
    expect(stdout).toMatch(/FAULT .*Run "turnlog install" again/);
    await laptop.must("install");
    expect((await laptop.must("doctor")).stdout).toMatch(/No events are waiting\nEvery link works/);
  });

  test.for([
    ["broken settings", (laptop) => laptop.write(".cursor/hooks.json", "{"), /hooks\.json cannot be used/],
    ["a damaged config", (laptop) => laptop.write(".turnlog/config.json", "{"), /config\.json is damaged/],
    ["a pause", (laptop) => laptop.must("pause"), /turnlog resume/],
    ["a server that is down", (_, server) => server.down(), /Could not reach .*ECONNREFUSED/],
    ["a revoked token", answering(() => problem(401, "unauthorized")), /refused the token.*install --token/],
    ["a firewall that stops posts", answering(({ method }) => (method === "POST" ? page(403) : undefined)), /HTTP 403/],
  ])("finds %s", async ([_, harm, finding], { laptop, server }) => {
    await harm(laptop, server);
    const { code, stdout, stderr } = await laptop.turnlog("doctor");
    expect([code, stdout + stderr]).toEqual([1, expect.stringMatching(finding)]);
    expect(stdout + stderr).not.toContain(server.token);
  });

  test("shows refusals without failing, and fails for an event that is stuck", async ({ laptop, server }) => {
    server.answer = ({ body }) =>
      body.includes("odd") ? problem(422, "too_deep") : body.includes("stuck") ? page(403) : undefined;
    await laptop.fire(turn().prompt("odd"));
    await laptop.must("flush");
    expect((await laptop.must("doctor")).stdout).toMatch(/1 event refused \(too_deep\).*flush --refused/);
    await laptop.fire(turn().prompt("stuck"));
    await eventually(() => expect(server.posts.filter(({ body }) => body.includes("stuck")).length).toBeGreaterThan(1));
    expect(await laptop.turnlog("doctor")).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/1 event waiting.*HTTP 403/),
    });
  });

  test("does not pass one refusal's detail off as all of theirs", async ({ laptop, server }) => {
    const type = { "content-type": "application/problem+json" };
    server.answer = ({ body }) => json(422, { code: "odd", detail: JSON.parse(body).prompt }, type);
    await laptop.fireAll([turn().prompt("One."), turn().prompt("Two.")]);
    expect((await laptop.must("flush")).stdout).toMatch(/2 refused events .*The details differ/);
  });

  test("notes what may get in the way", async ({ laptop }) => {
    editHooks(laptop, ({ hooks }) => {
      delete hooks.stop[0].loop_limit;
      hooks.stop.push({ command: "curl http://localhost" });
    });
    expect((await laptop.must("doctor")).stdout).toMatch(/note .*holds "\/\/".*\nnote .*were edited/);
  });

  test("counts what the server ignored as expired, to which the sender gave its clock", async ({ laptop, server }) => {
    const expired = json(202, { outcome: "ignored", exchange_id: null, cause: "expired" });
    server.answer = ({ body }) => (body.includes("Old") ? expired : undefined);
    await laptop.fire(turn().prompt("Old"));
    await laptop.must("flush");
    const { headers, at } = server.posts[0];
    expect(Date.parse(headers["turnlog-sent-at"])).toBeGreaterThanOrEqual(Date.parse(headers["turnlog-captured-at"]));
    expect(Date.parse(headers["turnlog-sent-at"])).toBeLessThanOrEqual(at);
    expect((await laptop.must("doctor")).stdout).toMatch(/1 event ignored by the server as older than its retention/);
  });

  test("passes once an outage is over", async ({ laptop, server }) => {
    await server.down();
    await laptop.fireAll(turn().pair());
    expect((await laptop.turnlog("doctor")).stdout).toMatch(/2 events waiting/);
    await server.up();
    await laptop.must("doctor");
  });
});
