// The expected answers are those of the first release's code. They must never change.
import { expect, it } from "vitest";
import { readSettings } from "../../../schema/settings.ts";
import { Redactor } from "../../../worker/core/redact/redactor.ts";
import { digest } from "../../../worker/core/text/digest.ts";
import { hex, random } from "./made-up.ts";

const redactor = new Redactor(readSettings({ TURNLOG_ADMIN_TOKEN: "the-admin-token-of-this-server" }));

const HEADS = [
  ...[
    "",
    "run-",
    "pass:",
    "PASS: ",
    "token:",
    "token=",
    "secret=",
    "password = ",
    "db_password: ",
    "API_KEY=",
    "X_KEY=",
  ],
  ...[
    "ENV API_KEY ",
    "Cookie: session=",
    "--token ",
    "Bearer ",
    "Basic ",
    "authorization: token ",
    "https://a:",
    "mysql -p",
  ],
  ...[
    "ghp_",
    "sk-",
    "glpat-",
    "glft-",
    "key-",
    "pnu_",
    "live_",
    "7012345678:A",
    "eyJabcdef.abc.",
    "-----BEGIN PRIVATE KEY-----",
  ],
];
const VALUES = [
  "",
  "abc",
  "a1b2c3d4",
  "TestE2E_CartTotal",
  "None):",
  "argv[2]",
  "'a b'",
  "$X",
  "dXNlcjpwYXNz",
  hex(32),
  hex(35),
  random(36),
];
const TAILS = ["", "@example.com", "-us1", ")", "\n"];

it("spells ids and users as the first release did", () => {
  const ids = HEADS.flatMap((head) => VALUES.flatMap((value) => TAILS.map((tail) => head + value + tail)));
  const spellings = ids.flatMap((id) => [redactor.identifier(id), redactor.user(id)]);
  expect(digest(JSON.stringify(spellings))).toBe("e2ee4e11908c712f7abe4fddda13ab9a");
});

it("keeps an id that only the rules for text would mask, and an alias that they would not give", () => {
  const [kept, aliased] = [`key-${hex(32)}`, "PASS: TestE2E_CartTotal"];
  expect([redactor.text(kept).count, redactor.identifier(kept)]).toEqual([1, kept]);
  expect([redactor.text(aliased).count, redactor.identifier(aliased)]).toEqual([0, `redacted-${digest(aliased)}`]);
});
