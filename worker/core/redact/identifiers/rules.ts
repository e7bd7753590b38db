// The rules that decide whether an id or a user is stored under an alias.
//
// This folder is part of the stored format. If its rules matched more or less, an id would change its spelling: the halves
// of a turn would no longer pair, and an erasure would miss a user's older rows. So improve the rules for text, in the
// folder above, and leave these as they are. A test holds them to the answers of the first release.
import { Buffer } from "node:buffer";
import { findPrivateKeys } from "../../../../schema/redact/private-keys.ts";
import { IDENTIFIER_SHAPES, JWT, keyRule } from "../../../../schema/redact/provider-keys.ts";
import { patternRule, type Rule } from "../../../../schema/redact/rule.ts";
import { findAssignments } from "./assignments.ts";
import { isPlaceholder } from "./secret-values.ts";

const URL_PASSWORD = /(?<lead>:\/\/[^\s:/]{0,128}:)[^\s/"'`]{1,256}(?=@[\w[${</])/g;
const AUTHORIZATION = /(?<lead>\bauthorization["']?[:=] ?["']?(?:bearer|basic|token) )[\w.~+/|-]{8,}={0,2}/gi;
const BEARER = /(?<lead>\bbearer )[\w.~+/|-]{16,}={0,2}/gi;
const BASIC = /(?<lead>\bBasic )[A-Za-z0-9+/]{12,}={0,2}/g;
const COMMAND_PASSWORD =
  /(?<lead> (?:-u|--user)(?<=curl [^\n]{0,400})[ =]["']?[\w.@-]{1,64}:| -p(?<=mysql[^\n]{0,200})["']?|IDENTIFIED BY ')[^\s"']{3,256}/g;

export const IDENTIFIER_RULES: readonly Rule[] = [
  findPrivateKeys,
  keyRule(IDENTIFIER_SHAPES),
  patternRule("jwt", JWT),
  // `host:8080?to=a@b` has a port, not a password.
  patternRule("password", URL_PASSWORD, (value) => !isPlaceholder(value) && !/^\d+[?#,]/.test(value)),
  patternRule("password", COMMAND_PASSWORD, (value) => !isPlaceholder(value) && !/^pass(?:word)?$/.test(value)),
  patternRule("key", AUTHORIZATION, (value) => !isPlaceholder(value) && !/^[A-Z_]+$|^[a-z_-]+$/.test(value)),
  patternRule("key", BEARER, (value) => /\d\D{0,40}\d/.test(value)),
  patternRule("password", BASIC, (value) => /^[ -9;-~]*:[ -~]+$/.test(Buffer.from(value, "base64").toString())),
  findAssignments,
];
