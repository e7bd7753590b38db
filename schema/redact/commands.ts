// Passwords that a command takes by a short flag or by position, so that only the command's name tells what they are.
import { matchAt, matchesOf, type Span } from "./rule.ts";
import { isSecretValue, JUDGED_CHARACTERS } from "./secret-values.ts";

/** The names of some commands, and what comes just before the password in them. */
const LEADS: [commands: string, lead: RegExp][] = [
  [
    "mysql|mysqldump|mysqladmin|mariadb|mariadb-dump|7z|7za|rar|unrar",
    / -p(?!(?:rint0?|erm|ath|rune|ort|assword)\b)(?: (?=[A-Za-z\d]{20}))?/,
  ],
  [
    "login(?= -| \\S{1,100} -)|mongo|mongosh|mongodump|mongorestore|mongoexport|mongoimport|twine|cqlsh",
    / -p(?:[ =]|(?=\S{16}))/,
  ],
  ["ssh-keygen", / -[NP] /],
  ["nuget", / -k /],
  ["vault", /^ login (?=[\w.-]{16})/],
  ["sshpass", /^ -p ?/],
  ["redis-cli|valkey-cli", / (?:-a|AUTH) /],
  ["sqlcmd|bcp|isql|zip|unzip|mosquitto_pub|mosquitto_sub|ipmitool", / -P ?/],
  ["ldapsearch|ldapadd|ldapmodify|ldapdelete|ldapwhoami|add-generic-password", / -w /],
  ["curl|etcdctl", / (?:-[A-Za-z]{0,4}[uU] ?|--(?:proxy-)?user[ =])["']?[^\s:"']{0,100}:/],
  ["http|https", / (?:-a|--auth)[ =]["']?[^\s:"']{1,100}:/],
  ["smbclient|rpcclient", / -U ?["']?[^\s%]{1,100}%/],
  ["openssl", / (?:-k |["']?pass:)/],
  [
    "htpasswd",
    /^ -[A-Za-z]{0,4}(?:n[A-Za-z]{0,3}b|b[A-Za-z]{0,3}n)[A-Za-z]{0,4} \S{1,100} |^ -[A-Za-z]{0,4}b[A-Za-z]{0,4} \S{1,200} \S{1,100} /,
  ],
  ["rabbitmqctl", /^ (?:add_user|change_password) \S{1,100} /],
  ["ConvertTo-SecureString", /^ (?:-String |-AsPlainText |-Force ){0,3}(?=["'])/],
  [
    "IDENTIFIED|identified(?<=(?:['`]|user \\w{1,40}) identified)",
    /^ (?:WITH \w{1,40} |with \w{1,40} )?(?:BY|by) (?=["'])/,
  ],
  ["echo|printf", /^ (?:-n )?(?=\S{1,256} ?\|.{0,200}(?:--password-stdin|--with-token|sudo -S|secret put))/],
];
const VALUE = /"([^"\n]{1,256})"|'([^'\n]{1,256})'|([^\s"'`]+)/;
const COMMANDS = LEADS.map(([, lead]) => new RegExp(`(?:${lead.source})(?:${VALUE.source})`, "dg"));
const COMMAND_NAME = new RegExp(
  String.raw`\b(?:${LEADS.map(([commands]) => `(${commands})`).join("|")})(?:\.exe)?(?= )`,
  "g",
);
/** A command ends with its line, unless that ends in a backslash, or where another starts. */
const COMMAND_END = /(?<!\\\r?)\n|&&|; | \| (?!.{0,200}(?:--password-stdin|--with-token|sudo -S|secret put))|$/g;
/** A flag, or the ports of `docker run --name mongo -p 27017:27017`. */
const NO_PASSWORD = /^-|^[\d.]+:[\d:]+$|^\d{1,5}$/;

export function* findCommandPasswords(text: string): Iterable<Span> {
  // A command whose name is repeated in its own arguments is read only once.
  const readUntil = new Map<RegExp, number>();
  for (const name of matchesOf(COMMAND_NAME, text)) {
    const pattern = COMMANDS[name.slice(1).findIndex(Boolean)];
    const from = name.index + name[0].length;
    if (!pattern || from < (readUntil.get(pattern) ?? 0)) continue;
    const end = matchAt(COMMAND_END, text, from)?.index ?? text.length;
    readUntil.set(pattern, end);
    for (const match of matchesOf(pattern, text.slice(from, end))) {
      const [start, stop] = match.indices?.slice(1).find(Boolean) ?? [0, 0];
      const value = text.slice(from + start, from + Math.min(stop, start + JUDGED_CHARACTERS));
      if (!NO_PASSWORD.test(value) && isSecretValue("password", value, match[3] ? "word" : "string")) {
        yield { start: from + start, end: from + stop, kind: "password" };
      }
    }
  }
}
