// The ways in which code, settings files and prose give a value to a name.
import type { Place } from "./rule.ts";

export type Syntax = {
  /** What lies between the name and the value. It is matched at the name's end, and may look behind from there. */
  link: RegExp;
  /** The place of a value in quotes, and of one without. Null where no value can stand so. */
  quoted: Place | null;
  bare: Place | null;
  /** What ends a value without quotes, if not the usual for its place. */
  ending?: RegExp;
};

const { raw } = String;
const NAME = raw`[\w.-]{1,80}`;
const QUOTE = raw`(?:\\?["'\x60])`;
const GAP = raw`[ \t]{0,40}`;
const SPACE = raw`[ \t]{1,40}`;
/** White space that may hold line breaks, real or escaped. */
const BREAK = raw`(?:\s|\\[nrt]){0,60}`;
/** A line may be in a list, a diff, a comment or a numbered listing. */
const LINE_START = raw`(?:^|\n|\\n)[ \t\d]{0,40}(?:[-+*#>|→][ \t*]{0,40})?`;
/** What closes the name in `config["name"]`, `getenv("name")` or `**name**`. */
const CLOSE = raw`(?:${QUOTE}[\])]{0,2}|\]|\*\*)?`;
const TYPE = raw`(?:\??: ?[\w&][\w&'.[\]<>|? ]{0,40}?| (?:string|String|\[\]byte|As String)|\[\w{0,20}\]| \{ get; (?:set; |init; )?\})`;
const ASSIGN = raw`(?:::?=|=>|<-|(?:\?\??|\|\||\+)?=(?![=~>])|:(?![:=]))`;
const OR = raw`\s{0,40}(?:\|\||\?\?|\?:|\? [\w.]{1,80} :|or\b|\| ?default\(?|\.(?:unwrap_or(?:_else)?|orElse|getOrElse|default)\((?:\|_?\|)?)\s{0,40}`;
/** A call that only turns a string into bytes or into a secret's type. */
const WRAPPER = raw`(?:new )?(?:\[\]byte|Buffer\.from|String::from|Some|[\w.:]{0,30}(?:Secret(?:Str|String|KeySpec)?|encode|decode|fromhex|getBytes|bytes))\(`;
const SETTING_READER = raw`(?:env\w{0,12}|environ\.\w{3,10}|env\.\w{3,5}|define|config|property|OrDefault|setdefault)\(\s{0,40}`;
const PAIR_NAME = raw`(?:name|key|variable)${QUOTE}?${GAP}[:=>]${GAP}${QUOTE}?[\w.:/-]{1,80}`;
const OTHER_MEMBER = raw`(?:${QUOTE}?(?:type|description|sensitive|secret|enabled|serializeAs)${QUOTE}?${GAP}[:=]${GAP}(?:"[^"\n]{0,120}"|[\w()]{1,30}),?${BREAK}|#[^\n]{0,120}\n${GAP})`;

function syntax(link: string, quoted: Place | null, bare: Place | null, ending?: RegExp): Syntax {
  return { link: new RegExp(link, "iy"), quoted, bare, ...(ending && { ending }) };
}

/** The same, where capitals matter. */
function exactSyntax(link: string, quoted: Place | null, bare: Place | null): Syntax {
  return { link: new RegExp(link, "y"), quoted, bare };
}

/** The first that finds a secret wins. */
export const SYNTAXES: readonly Syntax[] = [
  // ${NAME:-value} in a shell, and ${name:value} in Spring
  syntax(raw`(?::?[-=]|:(?![?+\d]))(?<=\$\{${NAME}:?[-=]?)`, "string", "word", /[}\s]/),
  syntax(raw`=["']?\$\{\w{1,80}:?[-=]`, "string", "word", /[}\s]/),
  // Server=db;Password=value; and Pwd={value};
  syntax(raw`=\{(?<=;${NAME}=\{)(?=[^}\n]{1,200}\}(?:[;"'\s]|$))`, null, "word", /\}/),
  syntax(
    raw`=(?<=\b(?:server|host|source|database|catalog|uid|id|user|username|port|name)=[^;\n]{0,100}; ?${NAME}=)(?![\s{"'=])(?=[^;\n"']{1,200};)`,
    null,
    "string",
    /;/,
  ),
  // NAME=value in a shell or an environment file, and --name=value
  exactSyntax(
    raw`=(?<=(?:^|[^(,\w][ \t]|^[ \t]|\w[ \t]|[\n"'\x60:+]|\\n)[A-Z][A-Z\d_]{0,80}=)(?!==|=\s)`,
    "string",
    "word",
  ),
  syntax(raw`(?:=| (?!-))(?<=(?:^|[\s"'\x60])--${NAME}.)`, "string", "word"),
  syntax(raw` (?!-)(?<= -(?:\w{0,12}(?:pass|password)|token|apikey) )`, "string", "word"),
  syntax(raw`${QUOTE},\s{0,40}(?<=["']--${NAME}${QUOTE},\s{0,40})(?!${QUOTE}-)`, "string", null),
  // NAME ?= value in a Makefile
  exactSyntax(
    raw`${GAP}(?:\?|\+|::?)?=${GAP}(?<=${LINE_START}(?:export |override )?[A-Z][A-Z\d_]{0,80}${GAP}\S{1,3}${GAP})(?=\S{1,256}${GAP}(?:[\r\n#]|$))`,
    "string",
    "line",
  ),
  // name: value and name=value, alone on a line. A comma after it makes it code, unless it holds a password's symbols.
  syntax(
    raw`(?=[*:=])(?<=${LINE_START}${NAME})(?:(?:\*\*)?:(?:\*\*)?${SPACE}(?:(?:&\w{1,40}|!!\w{1,10}) )?|=)(?=(?:\S{0,128}[^\s,;]|(?=\S{1,30}[@#$%^&*!])\S{12,64})(?:${GAP}(?:[\r\n]|$)(?!\s{0,40}[)}])| {1,40}#))`,
    "string",
    "line",
  ),
  // name = value to the end of a line, as in an INI file
  syntax(raw`${SPACE}=${GAP}(?=\S{16,64}(?:[\r\n]|$))`, null, "inline", /[,;]?(?:\s|$)|["'`]/),
  syntax(raw`${SPACE}=${GAP}(?=\S{0,30}[@#%^&*!])(?=\S{12,64}(?:[\r\n]|$))`, null, "line"),
  // ?name=value in a link
  syntax(
    raw`=(?!=)(?<=(?:\?|[^&]&|&amp;)[\w-]{1,80}=)`,
    "string",
    "word",
    /[)\]}.,]{0,4}(?:[\s"'`;<\\]|$)|&[\w;]{1,40}=|\)\]\(/,
  ),
  // name=value among other words, but not among a call's arguments
  syntax(
    raw`=(?!=)(?<!(?:[(,]\s{0,40})${NAME}=)(?=[^\s,;()"'\x60]{1,64}(?:["'\x60]|$|\s(?!\s{0,40}\))))`,
    null,
    "line",
    /\.?(?:\s|$)|["'`]|\\[nr]|&\w{1,40}=/,
  ),
  // name = "value", with any type between, and with a line break or a conversion before a quoted value
  syntax(raw`${CLOSE}${TYPE}${GAP}=\s{0,40}(?:${WRAPPER})?`, "string", null),
  syntax(
    raw`${CLOSE}${GAP}${ASSIGN}(?:\r?\n${GAP}(?!.{0,60}["']:)|${GAP})(?:\(\s{0,40}|r#|${WRAPPER})?`,
    "string",
    null,
  ),
  syntax(raw`${CLOSE}${GAP}(?:${ASSIGN}(?:\*\*(?= ))?|：)${GAP}`, "string", "inline"),
  // A value on a line of its own, perhaps in a block of code or a here-document
  syntax(
    raw`(?::|${GAP}= ?<<[-~]?["']?\w{1,20}["']?)${GAP}\r?\n\s{0,40}(?:\x60{3}\w{0,12}\s{1,40})?(?=\S{1,2000}(?:[\r\n]|$))`,
    null,
    "near",
  ),
  // Fallbacks: env.NAME || "value", and name = env.OTHER || "value"
  syntax(raw`(?:${QUOTE}?[\])]{1,2})?${OR}`, "string", "near"),
  syntax(raw`${CLOSE}${TYPE}?${GAP}${ASSIGN}\s{0,40}[\w$.:?()[\]"']{1,80}${OR}`, "string", null),
  syntax(raw`${CLOSE}${TYPE}?${GAP}${ASSIGN}${GAP}[\w.:]{0,30}${SETTING_READER}["']${NAME}["'],${GAP}`, "string", null),
  syntax(raw`["']\) ?\{ ?(?<=fetch\(["']${NAME}["']\) ?\{ ?)`, "string", null),
  // getenv("NAME", "value"), option("--name", default="value"), and Terraform's variable "name" { default = "value" }
  syntax(raw`["'](?<=${SETTING_READER}["']${NAME}["']),\s{0,40}`, "string", null),
  syntax(raw`(?:["'],|${TYPE}? = [\w.]{1,30}\()(?:[^()\n]{0,80}?[ ,])?default(?:Value)?[=:] ?`, "string", null),
  syntax(
    raw`(?:" \{|["']?: \{|:(?=\r?\n))${BREAK}${OTHER_MEMBER}{0,3}"?(?:default|value)"?${GAP}[:=]${GAP}`,
    "string",
    "inline",
  ),
  // name: NAME, value: "value" in JSON, YAML, HCL and XML attributes
  syntax(
    raw`(?<=${PAIR_NAME})${QUOTE}?,?${BREAK}${OTHER_MEMBER}{0,3}${QUOTE}?(?:\w{1,12}[:_]?)?value${QUOTE}?${GAP}[:=]${GAP}`,
    "string",
    "line",
    /[,;})\]]{0,3}(?:\s|$)|["'`]|\\n/,
  ),
  // <name>value</name>, <name>NAME</name><value>value</value>, and <entry name="NAME">value</entry>
  syntax(raw`(?: [^<>\n]{1,80})?>(?<=<[\w:.-]{1,80}(?: [^<>\n]{1,80})?>)<!\[CDATA\[`, null, "string", /\]\]>/),
  syntax(
    raw`(?<=<[\w:.-]{1,80})(?: \w{1,20}="[^<>\n]{1,80}")?>\s{0,40}(?=[^<>\s]{1,2000}\s{0,40}</)`,
    null,
    "word",
    /[<\s]/,
  ),
  syntax(raw`(?<=${PAIR_NAME})(?:</\w{1,12}>|"[^<>\n]{0,60}>)\s{0,60}<(?:[\w-]{0,8}value|string)>`, null, "word", /</),
  syntax(raw`"(?<=${PAIR_NAME}")[^<>\n]{0,60}>(?=[^<>\s]{1,256}</)`, null, "inline", /</),
  // ENV NAME value, #define NAME "value", and commands that set a name
  exactSyntax(
    raw`${SPACE}(?<=(?:\b(?:ENV|ARG|[Ss]et[Ee]nv|setx|set -[A-Za-z]{1,3}|(?:config|configure) set)${SPACE}[\w./:-]{1,80}|${LINE_START}(?:requirepass|masterauth|rootpw))${SPACE})`,
    "string",
    "word",
  ),
  syntax(raw`(?<=define${SPACE}${NAME})${SPACE}(?:\\\r?\n${GAP})?\(?`, "string", null),
  syntax(raw`${SPACE}(?=["'][^\n]{1,256}["'];?(?:[\r\n]|$))(?<=${LINE_START}${NAME}${SPACE})`, "string", null),
  syntax(raw`["']? (?:--type \w{1,20} )?(?:--value|--body|-b|--secret-string)[ =]`, "string", "word"),
  // machine HOST login USER password value, in .netrc
  syntax(
    raw`${SPACE}(?<=(?:machine\s{1,40}\S{1,100}|default)\s{1,40}(?:login${SPACE}\S{1,100}\s{1,40})?password${SPACE})(?=\S{1,256}(?:${GAP}(?:[\r\n]|$)| (?:login|machine|account) ))`,
    "string",
    "word",
  ),
  // WITH PASSWORD 'value' in SQL, and setPassword("value")
  syntax(raw` (?<=(?:with|set|encrypted|login|(?:user|role) \S{1,60}) password )(?=')`, "string", null),
  syntax(raw`\((?<=(?:\b(?:set|with)\w{1,60}|\.password)\()(?=["'][^"'\n]{1,256}["']\))`, "string", null),
  // put("name", "value"), name == "value", and "the name is value"
  syntax(raw`["'],${GAP}(?<=[({]["']${NAME}["'],${GAP})(?=["'][^"'\n]{1,256}["'][)}])`, "inline", null),
  syntax(raw`${CLOSE}(?: ?[=!]==? ?|\.equals\()`, "inline", null),
  syntax(raw`${CLOSE} (?:is|was):? `, "inline", "inline"),
  syntax(
    raw`${CLOSE}(?:${SPACE}|\(| (?:[|–—-]|<<<) |,(?<=\(["']${NAME}["'],) ?|${GAP}[:=]${GAP}\[)(?=\S{16})`,
    "near",
    "near",
  ),
];
