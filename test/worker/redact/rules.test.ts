import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { readSettings } from "../../../schema/settings.ts";
import { Redactor } from "../../../worker/core/redact/redactor.ts";
import { hex, random } from "./made-up.ts";
import { HARMLESS, KEY_PLACES, MIXED_PASSWORD_PLACES, PASSWORD_PLACES, PROVIDER_KEYS } from "./samples.ts";

const ADMIN = "the-admin-token-of-this-server";
const redactor = new Redactor(
  readSettings({
    TURNLOG_ADMIN_TOKEN: ADMIN,
    TURNLOG_REDACT_PATTERNS: '["ACME-[0-9]{6}", "(?i)project [a-z]+bird", "§*", "RED[A-Z]+"]',
  }),
);

const jwt = `eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMjM0In0.${random(43)}`;
const pem = (separator, end = `${separator}-----END RSA PRIVATE KEY-----`) =>
  `-----BEGIN RSA PRIVATE KEY-----${separator}${random(64)}${separator}${random(64)}${end}`;

const WHOLE = [
  ...[`ghp_${random(36)}`, `github_pat_${random(22)}_${random(59)}`, `glpat-${random(20)}`, `AKIA${"Q7ZD".repeat(4)}`],
  ...[
    `sk-ant-api03-${random(93)}`,
    `sk-proj-${random(60)}`,
    `sk-${random(48)}`,
    `AIza${random(35)}`,
    `hf_${random(34)}`,
  ],
  ...[
    `xoxb-1234567890-1234567890-${random(24)}`,
    `sk_live_${random(24)}`,
    `npm_${random(36)}`,
    `SG.${random(22)}.${random(43)}`,
  ],
  ...[
    `whsec_${random(32)}`,
    `turnlog_${hex(48)}`,
    ADMIN,
    jwt,
    pem("\n"),
    pem("\r\n"),
    pem("\\n"),
    pem(" "),
    pem("\n", ""),
  ],
  ...[pem("\n-"), pem("\n> ", ""), pem('\\n" +\n  "', ""), pem("", "")],
  ...["ACME-123456", "Project Bluebird"],
];

const WITHIN = [
  ["postgres://app:", "s3cr3tPw9", "@db/shop"],
  ["redis://:", "p@ss#word", "@cache:6379"],
  ["https://me@corp.com:", "hunter", "@proxy/"],
  ["DB_PASSWORD=", "swordfish", "\nDEBUG=1"],
  ["export PGPASSWORD='", "two words", "'"],
  ['password = "', "hunter2", '"'],
  ['{"client_secret": "', "shh-its-secret", '", "a": 1}'],
  ['{\\"password\\":\\"', "hunter2", '\\"}'],
  ["db:\n  password: ", "swordfish", "\n  port: 5432"],
  ["POSTGRES_PASSWORD: ", "example", "\n"],
  ["My password: ", "Tr0ub4dor&3", ". Why?"],
  ["Server=db;User Id=sa;Password=", "P@ssw0rd!", ";Trusted=no"],
  ["/login?user=a&password=", "letmein", "&next=/"],
  ["mysql --password=", "r00t", " shop"],
  ["tool --token ", random(20), " run"],
  ["AWS_SECRET_ACCESS_KEY=", `${random(20)}/${random(19)}`, ""],
  ["const apiKey: string = '", hex(32), "';"],
  ['config["api_key"] = "', random(24), '"'],
  ["//registry/:_authToken=", hex(36), "\n"],
  ["Authorization: Bearer ", random(40), "\n"],
  ["Authorization: Basic ", "dXNlcjpwYXNzd29yZA==", ""],
  ["curl -u admin:", "S3cret!", " https://x"],
  ["GITHUB_TOKEN=", `ghp_${random(36)}`, ""],
  ["log line\\n", `ghp_${random(36)}`, "\\n"],
  ['export AWS_SESSION_TOKEN="', random(280).repeat(3), '"'],
  ["AWS_SESSION_TOKEN=", random(280).repeat(3), "\n"],
  ...["Xk2(9fjq!z", "p@ss,w0rd;x9", "-Xk29fjq", "!QAZ@wsx", "Summer.Time2024", "mysecretpassword"].map((value) => [
    "DB_PASSWORD=",
    value,
    "\n",
  ]),
  ...["MySuperPassword!", "<Xk29fjq!z", "correct horse battery"].map((value) => ['password = "', value, '"']),
  ...["AZURE_OPENAI_KEY=", "PASSWORD_PROD=", "DB_PW=", "API key: ", "**Password:** ", "Authorization: Bearer "].map(
    (head) => [head, hex(32), "\n"],
  ),
  ...[
    "pass: '",
    "dbPass = '",
    "SECRET_KEY = b'",
    "const apiKey =\n  '",
    "var password string = '",
    "define('DB_PASSWORD', '",
    "ALTER USER a WITH PASSWORD '",
    "- name: DB_PASSWORD\n  value: '",
  ].map((head) => [head, "Xk29fjq1", "'"]),
  ["<password>", "swordfish", "</password>"],
  ["mysql -uroot -p", "Xk29fjq1", " shop"],
  ...["b4ckd00r", "v3rys3cret"].map((value) => ["password: ", value, "\n"]),
  ["DB_PASSWORD=", "admin_pass", "\n"],
  ["password=", "supersecret", "\n"],
  ["password: ", "CorrectHorse", "\n"],
  ["tool --password ", "swordfish", " --x"],
  ["curl -s --user=admin:", "swordfish", " x"],
  ["postgres://app:", "Xk29fjq1", "@/db?host=/cloudsql/x"],
  ["Authorization: Basic ", "dXNlcjpwYXNz", "\n"],
  ["\x1b[32m", `ghp_${random(36)}`, "\x1b[0m"],
  ["密钥是", `sk-${random(48)}`, "。"],
];

const ORDINARY = [
  "const token = await getToken(); // commit 3f786850e387550fdab836ed7e6dc881de23001b",
  `sha256:${hex(64)} 550e8400-e29b-41d4-a716-446655440000 sha512-${random(86)}==`,
  "const password = req.body.password;",
  "password = input('Password: ')",
  'password = os.environ["DB_PASSWORD"]',
  "const apiKey = process.env.API_KEY_2;",
  "function login(user: string, password: string, token?: Token) {}",
  "interface Form {\n  password: string\n  secret: boolean\n}",
  "self.password = password",
  "connect(user=user, password=pw)",
  "connect(password=db_password)",
  "const secret = hash2;",
  "{ password: hashed, token: nextToken }",
  "if (password === confirm && token == other) return;",
  'console.log("password: " + value + " ok")',
  '<input type="password" name="password">',
  "label = { password: 'Password is required' }",
  // biome-ignore lint/suspicious/noTemplateCurlyInString: these are the placeholders under test
  "PASSWORD=${DB_PASSWORD} postgres://app:${PW}@db SECRET=$SECRET token: {{ .Values.token }} password=<your password>",
  "password: ********",
  "max_tokens: 4096, input_token=12, token = 'identifier'",
  "PWD=/home/dev OLDPWD=/tmp",
  "http://localhost:3000?to=a@b.c and https://example.com:8080/a@b and git@github.com:a/b.git",
  "docker run -u 1000:1000 app",
  "use the --password flag, or --token option",
  "Bearer authentication and basic authentication-middleware",
  "class='sk-fading-circle-container-wrapper' task-management-system-overview",
  'if (pem.startsWith("-----BEGIN PRIVATE KEY-----") && pem.endsWith("-----END PRIVATE KEY-----"))',
  `-----BEGIN PUBLIC KEY-----\n${random(64)}\n-----END PUBLIC KEY-----`,
  "std::secret::Token token: &str, secret: Option<String>",
  "The secret: keep it simple.",
  ...[
    "function f(secret: Uint8Array) {}",
    "password: String!",
    "val password: String? = null",
    "password: string|null",
  ],
  ...["  token: OAuth2Token,", "  private_key: Ed25519PrivateKey,", "  secret: u64,", "  password: hashedPassword"],
  ...["const token = base64Token", "password = password1", "secret = sha256_digest", "TOKEN=$oauth2_token"],
  ...[
    'password: "Password must be at least 8 characters"',
    'errors.password = "Too short"',
    "'password' => 'required|min:8'",
  ],
  ...['resetPassword: "/reset"', "Reset password: https://example.com/reset", '"generate-password": "^1.7.1"'],
  ...[
    "first_pass = 100",
    "low_pass=0.25",
    "bypass: 'a1b2c3'",
    `CACHE_KEY=${hex(32)}`,
    "<li key={item.id2}>",
    'key: "user:1234567890:profile"',
  ],
  ...[
    "a basic html5/css3/es2020 page",
    "Basic responsibilities",
    "git push -u origin:feature/x",
    "Authorization: Bearer YOUR_TOKEN",
  ],
  ...[
    'PASSWORD=os.getenv("DB")',
    "SECRET_KEY=config.secret2",
    'autocomplete: { password: "current-password" }',
    "password = get(a, b)",
  ],
  ...['{"password":\n  "user": 1}', "const password = hash(input2);", "token = tokens[i1]", "<label>Password</label>"],
];

describe("masks", () => {
  it.each(WHOLE)("%s", (secret) => {
    expect(redactor.text(`Use (${secret}), then.`)).toEqual({
      value: expect.stringMatching(/^Use \(\[REDACTED:[a-z-]+\]\), then\.$/),
      count: 1,
    });
  });

  it.each(WITHIN)("%s%s%s", (before, secret, after) => {
    const { value, count } = redactor.text(before + secret + after);
    expect([value.replace(/\[REDACTED:[a-z-]+\]/, "#"), count]).toEqual([`${before}#${after}`, 1]);
  });

  it("the names and values of JSON, and a value by its name", () => {
    expect(redactor.json({ "ACME-123456": [{ password: "hunter", note: jwt }], n: 1 })).toEqual({
      value: { "[REDACTED:custom]": [{ password: "[REDACTED:password]", note: "[REDACTED:jwt]" }], n: 1 },
      count: 3,
    });
  });
});

/** A text alone, in Markdown, and with Windows' line ends. */
const FORMS = [
  (text) => text,
  (text) => `Look:\n\`\`\`\n${text}\n\`\`\`\n`,
  (text) => `${text}\n`.replaceAll("\n", "\r\n"),
];
const KEYS = [random(32), hex(32)];

it.each([
  ["any password", PASSWORD_PLACES, [...KEYS, "hunter2", "S3cr3t!x", "swordfish"]],
  ["a password with a digit", MIXED_PASSWORD_PLACES, [...KEYS, "hunter2", "S3cr3t!x"]],
  ["a key", KEY_PLACES, KEYS],
  ["a provider's key", ["Use (§), then.", "§"], PROVIDER_KEYS],
  ["nothing", HARMLESS, [""]],
])("masks %s in each of its places, and no more", (_, places, secrets) => {
  const wrong = [];
  for (const place of FORMS.flatMap((form) => places.map(form))) {
    for (const secret of secrets) {
      const { value } = redactor.text(place.replace("§", secret));
      if (value.replace(/\[REDACTED:(?:key|password)\]/, "§") !== place) wrong.push(value);
    }
  }
  expect(wrong).toEqual([]);
});

it("masks every line of a YAML block, and a JSON value by its sibling's name", () => {
  expect(redactor.text(`a:\n  token: |\n    ${hex(40)}\n    ${hex(8)}\n  b: 1`).value).toBe(
    "a:\n  token: |\n    [REDACTED:password]\n  b: 1",
  );
  expect(
    redactor.json([
      { name: "DB_PASSWORD", value: "hunter" },
      { name: "USER", value: "hunter" },
    ]).value,
  ).toEqual([
    { name: "DB_PASSWORD", value: "[REDACTED:password]" },
    { name: "USER", value: "hunter" },
  ]);
});

it("reads a run of key headers as one key", () => {
  expect(redactor.text("-----BEGIN PRIVATE KEY-----\nComment: ".repeat(10_000))).toEqual({
    value: "[REDACTED:private-key]\nComment: ",
    count: 1,
  });
});

it.each(ORDINARY)("leaves %s", (text) => {
  expect(redactor.text(text)).toEqual({ value: text, count: 0 });
});

it("masks generated passwords whole, on the lines of a settings file", async () => {
  const password = fc.string({
    unit: fc.constantFrom(..."abcdefghjkXYZWVUTSRQ23456789!@#$%^&*()-_=+[]{}<>?,;.:/"),
    minLength: 16,
    maxLength: 16,
  });
  const samples = await Array.fromAsync(await fc.sample(password, { seed: 8, numRuns: 500, unbiased: true }));
  for (const head of ["DB_PASSWORD=", "db:\n  password: ", 'password = "']) {
    const tail = head.endsWith('"') ? '"\n' : "\n";
    const missed = samples.filter(
      (value) => !/\[REDACTED:password\][,;"]?\n$/.test(redactor.text(head + value + tail).value),
    );
    // A few look just like a variable, a call or a path.
    expect(missed.length, `${head} ${missed}`).toBeLessThanOrEqual(samples.length / 50);
  }
});

it("finds nothing more in what it has masked, so an import changes nothing", async () => {
  const piece = fc.constantFrom(...WHOLE, ...WITHIN.map((parts) => parts.join("")), ...ORDINARY);
  await fc.assert(
    fc.property(fc.array(piece, { maxLength: 6 }), fc.constantFrom(" ", "\n"), (pieces, separator) => {
      const { value } = redactor.text(pieces.join(separator));
      expect(redactor.text(value)).toEqual({ value, count: 0 });
    }),
    { seed: 4, numRuns: 400 },
  );
});

it("gives ids that hold different secrets different aliases, and spares ids the operator's patterns", () => {
  const aliases = [`ghp_${random(36)}`, `ghp_${hex(36)}`].map((id) => redactor.identifier(id));
  expect(new Set(aliases).size).toBe(2);
  for (const alias of aliases)
    expect([redactor.identifier(alias), /^redacted-[0-9a-f]{32}$/.test(alias)]).toEqual([alias, true]);
  expect(redactor.identifier("ACME-123456")).toBe("ACME-123456");
});
