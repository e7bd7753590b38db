import { describe, expect, test } from "vitest";
import { advance, awaitsResponse, emptyRuleSet, followUpOf } from "../../../hook/loops/engine.ts";
import { startLearn } from "../../../hook/loops/learn.ts";
import { startReview } from "../../../hook/loops/review.ts";
import { startUntil } from "../../../hook/loops/until.ts";

const MINUTE = 60_000;

/** One conversation under some rules, on a clock of its own. */
class Chat {
  now = 0;
  turn = 0;
  transcript = { path: "one", size: 0, changedAt: 0 };

  constructor(rules) {
    this.set = { ...emptyRuleSet("/shop"), rules };
  }

  event(kind, fields = {}) {
    const usual = { status: "completed", loopCount: 0, transcript: this.transcript, files: [], transcripts: [] };
    return { kind, conversation: "chat", generation: `turn-${this.turn}`, ...usual, ...fields };
  }

  /** Returns the decisions' reasons. */
  send(kind, fields = {}) {
    const { set, decisions } = advance(this.set, this.event(kind, fields), { now: this.now, isAnswered: false });
    Object.assign(this, { set, decisions, followUp: followUpOf(decisions) });
    return decisions.map(({ reason }) => reason).join();
  }

  play({ prompt, response = `Answer ${"!".repeat(this.turn)}`, edits = false, growth = 1, ...stop } = {}) {
    this.turn++;
    if (growth) this.transcript = { ...this.transcript, size: this.transcript.size + growth, changedAt: this.now };
    if (prompt !== undefined) this.send("prompt", { text: prompt });
    if (edits) this.send("edit");
    if (response !== null) this.send("response", { text: response });
    return this.send("stop", { loopCount: prompt === undefined ? 1 : 0, ...stop });
  }
}

describe("until", () => {
  function running(max = 9) {
    const chat = new Chat({ until: startUntil("ALL (GREEN)", max) });
    chat.first = chat.play({ prompt: "  Fix\r\nthe $tests " });
    return chat;
  }

  test("gives the task back as typed, with how to make the promise", () => {
    expect(running().followUp).toMatch(
      /^ {2}Fix\r\nthe \$tests \n\n.*Turn 2 of at most 9.*<promise>ALL \(GREEN\)<\/promise>/,
    );
  });

  test.for([
    ["a promise, spacing aside", { response: "<promise>\nALL\t(GREEN) </promise> Bye." }, "promise_made"],
    [
      "a promise after a wrong one",
      { response: "<promise>NO</promise><promise>ALL (GREEN)</promise>" },
      "promise_made",
    ],
    ["the bare words", { response: "ALL (GREEN)" }, "promise_not_made"],
    ["another promise", { response: "<promise>NOT ALL (GREEN)</promise>" }, "promise_not_made"],
    ["an interrupt", { status: "aborted", response: null }, "interrupted"],
    ["an error", { status: "error" }, "failed"],
    ["an interrupt elsewhere", { status: "aborted", conversation: "other" }, ""],
  ])("on %s", ([_, turn, reason]) => expect(running().play(turn)).toBe(reason));

  test("a limit of one turn gives no follow-up", () => expect(running(1).first).toBe("limit_reached"));

  test("a promise that is seen too late ends the loop at the next stop", () => {
    const chat = running();
    expect(chat.play({ response: null })).toBe("promise_not_made");
    chat.send("response", { text: "<promise>ALL (GREEN)</promise>" });
    expect(chat.play()).toBe("promise_made");
  });

  test("a late response counts toward a stall, and a late edit against one", () => {
    for (const [late, reason] of [
      [["response"], "stalled"],
      [["response", "edit"], "promise_not_made"],
      [[], "promise_not_made"],
    ]) {
      const chat = running();
      chat.play({ response: "Attempt 1" });
      chat.play({ response: null });
      for (const kind of late) chat.send(kind, { text: "Attempt  2" });
      expect(chat.play({ response: "Attempt 3" })).toBe(reason);
    }
  });

  test("numbers that move keep it going", () => {
    const chat = running();
    expect([900, 600, 300].map((left) => chat.play({ response: `${left} jobs remain` }))).not.toContain("stalled");
  });

  test("its minutes run from the task", () => {
    const chat = Object.assign(new Chat({ until: startUntil("DONE", 9, { max_minutes: 30 }) }), { now: 100 * MINUTE });
    const at = (now) => Object.assign(chat, { now }).play();
    chat.play({ prompt: "Fix it" });
    expect([at(130 * MINUTE - 1), at(130 * MINUTE)]).toEqual(["promise_not_made", "time_spent"]);
  });

  test("counts a turn's tokens once, and ends if none are ever reported", () => {
    const reasons = (tokens) => {
      const chat = new Chat({ until: startUntil("DONE", 9, { max_tokens: 300 }) });
      chat.send("prompt", { text: "Fix it" });
      return ["A", "B", "C"].map((text, generation) => {
        chat.send("response", { text, generation, tokens });
        return chat.send("stop", { generation, tokens, loopCount: generation });
      });
    };
    expect(reasons(100)).toEqual(["promise_not_made", "promise_not_made", "tokens_spent"]);
    expect(reasons(0)).toEqual(["promise_not_made", "tokens_unknown", ""]);
  });

  test("a typed prompt ends it on the loop's last turn, and the task is forgotten", () => {
    const chat = running();
    expect(chat.send("prompt", { text: "", generation: "new" })).toBe("prompt_typed");
    expect(chat.decisions[0].generation).toBe("turn-1");
    expect(JSON.stringify(chat.set)).not.toContain("Fix");
  });

  test("a queued message ends it on the loop's last turn, and a repeat of the first stop does not", () => {
    const chat = running();
    chat.play();
    expect(chat.send("stop", { generation: "turn-1" })).toBe("");
    expect(chat.play({ loopCount: 0 })).toBe("prompt_typed");
    expect(chat.decisions[0].generation).toBe("turn-2");
  });

  test("a subagent's edits keep one turn from counting toward a stall", () => {
    const chat = running();
    const same = () => chat.play({ response: "Delegated." });
    const delegate = () => chat.send("delegation", { generation: "chat", files: ["/a"], digest: "one" });
    const reasons = [same(), same(), delegate(), same(), delegate(), same(), same(), same()].filter(Boolean);
    expect(reasons).toEqual([...Array(5).fill("promise_not_made"), "stalled"]);
  });

  test("its own follow-up, or a prompt elsewhere, is not a typed prompt", () => {
    const chat = running();
    chat.send("prompt", { text: chat.followUp, generation: "turn-2" });
    chat.send("prompt", { text: "Hello", conversation: "other" });
    expect(chat.play()).toBe("promise_not_made");
  });

  test("the second stop of a turn that was interrupted before the task is not the loop's", () => {
    const chat = new Chat({ until: startUntil("DONE", 9) });
    chat.send("stop", { status: "aborted" });
    chat.send("prompt", { text: "Fix it", generation: "turn-1" });
    chat.send("stop", { status: "error" });
    expect(chat.play()).toBe("promise_not_made");
  });

  test("only a completed stop without its response waits", () => {
    const chat = running();
    const waits = (fields) => awaitsResponse(chat.set, chat.event("stop", fields));
    expect([waits({}), waits({ generation: "next" }), waits({ generation: "next", status: "aborted" })]).toEqual([
      false,
      true,
      false,
    ]);
  });
});

describe("learn", () => {
  test("counts neither follow-ups nor unfinished turns", () => {
    const chat = new Chat({ learn: startLearn({ turns: 2, minutes: 60 }, false, 0) });
    const turns = [{ prompt: "a" }, {}, { prompt: "b", status: "aborted" }, { prompt: "c" }];
    expect(turns.map((turn) => chat.play(turn))).toEqual(["", "", "", "update_due"]);
  });

  test("waits out another hook's loop, even one in which another rule has asked", () => {
    const chat = new Chat({ learn: startLearn({ turns: 1, minutes: 60 }, false, 0), review: startReview("r") });
    expect([chat.play({ prompt: "a" }), chat.play(), chat.play({ prompt: "b" })]).toEqual([
      "update_due",
      "",
      "too_soon",
    ]);
    chat.now = 61 * MINUTE;
    expect([chat.play(), chat.play({ edits: true }), chat.play(), chat.play({ prompt: "c", response: "So?" })]).toEqual(
      ["other_loop", "edits_unreviewed,other_rule", "already_asked,other_loop", "question_asked,update_due"],
    );
  });

  test("needs the minutes, and then a transcript that has advanced", () => {
    const chat = new Chat({ learn: startLearn({ turns: 1, minutes: 60 }, false, 0) });
    const at = (now, turn = {}) => Object.assign(chat, { now }).play({ prompt: "go", growth: 0, ...turn });
    expect(at(0, { growth: 100 })).toBe("update_due");
    expect(at(60 * MINUTE - 1)).toBe("too_soon");
    expect(at(60 * MINUTE)).toBe("transcript_unchanged");
    expect(at(60 * MINUTE, { transcript: null })).toBe("no_transcript");
    expect(at(60 * MINUTE, { transcript: { path: "old", size: 900, changedAt: 0 } })).toBe("transcript_unchanged");
    expect(at(60 * MINUTE, { growth: -50 })).toBe("transcript_unchanged");
    expect(at(60 * MINUTE, { growth: 1 })).toBe("update_due");
    expect(at(120 * MINUTE, { transcript: { path: "new", size: 1, changedAt: 61 * MINUTE } })).toBe("update_due");
  });

  test("on trial takes 3 turns and 15 minutes, for a day", () => {
    const chat = new Chat({ learn: startLearn({ turns: 5, minutes: 120 }, true, 0) });
    const turnsToAsk = (now) => {
      chat.now = now;
      return [1, 2, 3, 4, 5, 6].find(() => chat.play({ prompt: "go" }) === "update_due");
    };
    expect([0, 15 * MINUTE, 24 * 60 * MINUTE].map(turnsToAsk)).toEqual([3, 3, 5]);
  });
});

describe("review", () => {
  const start = () => new Chat({ review: startReview("Reviewer") });

  test.for([
    ["Shall I?", "question_asked"],
    ["**Shall I go on?** 🙂\n\n", "question_asked"],
    ["続けますか？", "question_asked"],
    ["Sure? 👍🏽", "question_asked"],
    ["Ship it? 👩‍💻🇸🇪", "question_asked"],
    ["Proceed? (y/n)", "question_asked"],
    ["Proceed? **[yes or no]:**", "question_asked"],
    ["Why? (It was stale.)", "edits_unreviewed"],
    ["Why? Because it was stale.", "edits_unreviewed"],
    ["```sql\nWHERE id = ?\n```", "edits_unreviewed"],
  ])("after %j: %s", ([response, reason]) =>
    expect(start().play({ prompt: "go", edits: true, response })).toBe(reason),
  );

  test("gives up on a review whose end is never reported, until the next edit", () => {
    const chat = start();
    const reasons = [true, false, false, false, true].map((edits) => chat.play({ prompt: "go", edits }));
    expect(reasons).toEqual(["edits_unreviewed", "edits_unreviewed", "no_review_reported", "", "edits_unreviewed"]);
  });

  test.for([
    ["edit", ["/shop/AGENTS.md"], true, ""],
    ["delegation", ["C:\\shop\\AGENTS.md"], true, ""],
    ["edit", ["/shop/AGENTS.md", "/shop/a.ts"], true, "edits_unreviewed"],
    ["edit", ["/shop/AGENTS.md"], false, "edits_unreviewed"],
  ])("an %s of %j, which learn asked for: %s", ([kind, files, isAsked, reason]) => {
    const chat = new Chat({ review: startReview("r"), learn: startLearn({ turns: 2, minutes: 0 }, false, 0) });
    expect([chat.play({ prompt: "a" }), chat.play({ prompt: "b" })]).toEqual(["", "update_due"]);
    if (!isAsked) chat.send("prompt", { text: "Change the notes" });
    chat.send(kind, { files, subagent: "notes" });
    expect(chat.play()).toBe(reason);
  });

  test("is satisfied only by that subagent's completion, and asks again after a prompt", () => {
    const chat = start();
    expect([chat.play({ prompt: "go", edits: true }), chat.play({ edits: true })]).toEqual([
      "edits_unreviewed",
      "already_asked",
    ]);
    chat.send("delegation", { subagent: "explore", isCompleted: true });
    chat.send("delegation", { subagent: "reviewer", isCompleted: false });
    expect(chat.play({ prompt: "more" })).toBe("edits_unreviewed");
    chat.send("delegation", { subagent: "reviewer", isCompleted: true });
    expect(chat.play({ prompt: "last" })).toBe("");
  });
});

test("rules that are set together take turns, and none loses its request", () => {
  const chat = new Chat({
    until: startUntil("DONE", 2),
    review: startReview("r"),
    learn: startLearn({ turns: 1, minutes: 0 }, false, 0),
  });
  expect([chat.play({ prompt: "go", edits: true }), chat.play(), chat.play(), chat.play()]).toEqual([
    "promise_not_made,other_rule,other_rule",
    "limit_reached,edits_unreviewed,other_rule",
    "already_asked,update_due",
    "already_asked",
  ]);
});
