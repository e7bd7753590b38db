import { isDeepStrictEqual } from "node:util";
import type * as z from "zod";
import type { Note } from "../../../schema/api/conversation.ts";
import { UNKNOWN_COST } from "../../../schema/cost.ts";
import { checkShape, decodeText, type JsonObject, parseObject } from "../../../schema/decode.ts";
import { LIMITS } from "../../../schema/limits.ts";
import { Problem } from "../../../schema/problem.ts";
import { toExchange } from "../merge/exchange.ts";
import { fromLedger } from "../merge/ledger.ts";
import type { Turn } from "../merge/turn.ts";
import { problemOf, tooLarge } from "../problems.ts";
import type { Redactor } from "../redact/redactor.ts";
import { sanitizeNote, sanitizeTurn } from "../sanitize.ts";
import { ledgerSchema } from "./ledger-schema.ts";
import {
  type ErasureLine,
  type ExchangeLine,
  erasureLineSchema,
  exchangeLineSchema,
  noteLineSchema,
  REGISTRY_LINE_TYPES,
  type RegistryLine,
  registryLineSchema,
} from "./line-schema.ts";
import { plainTurn } from "./plain-turn.ts";

/** A line without merging data only fills what the store lacks. */
export type ImportedTurn = { turn: Turn; source: "import"; fillsOnly: boolean };
export type ImportedLines = { turns: ImportedTurn[]; notes: Note[]; erasures: ErasureLine[]; registry: RegistryLine[] };

/** `merge` wraps a payload's deepest field in a few levels more. */
const LINE_SHAPE = { levels: LIMITS.nestingLevels + 10, values: LIMITS.importValues.line };

/** Reads every line before any is written. A bad one is named by its number, blank lines counted. */
export function readLines(body: Uint8Array, redactor: Redactor): ImportedLines {
  const { text, isDamaged } = decodeText(body);
  // Files that were joined together have a byte order mark each, which `trim` also takes.
  const lines = text
    .split("\n")
    .flatMap((line, index) => (line.trim() ? { line: line.trim(), number: index + 1 } : []));
  if (lines.length > 1 && body.length > LIMITS.bodyBytes) throw tooLarge(LIMITS.bodyBytes);
  if (lines.length > LIMITS.importLines) {
    throw new Problem(
      "too_large",
      `An import takes ${LIMITS.importLines} lines at a time. turnlog import splits a file for you.`,
    );
  }
  checkShape(text, { levels: Number.POSITIVE_INFINITY, values: LIMITS.importValues.all });
  const read: ImportedLines = { turns: [], notes: [], erasures: [], registry: [] };
  for (const { line, number } of lines) {
    try {
      if (isDamaged && line.includes("\uFFFD"))
        throw new Problem("invalid_json", "It is not UTF-8. Save the file as UTF-8.");
      const record = parseObject(line, LINE_SHAPE);
      if (record.type == null) read.turns.push(readTurn(record, redactor));
      else if (record.type === "erasure") read.erasures.push(parse(erasureLineSchema, record));
      else if (REGISTRY_LINE_TYPES.includes(record.type)) read.registry.push(parse(registryLineSchema, record));
      else read.notes.push(readNote(record, redactor));
    } catch (error) {
      throw error instanceof Problem ? new Problem(error.code, `Line ${number}: ${error.message}`) : error;
    }
  }
  return read;
}

function readTurn(record: JsonObject, redactor: Redactor): ImportedTurn {
  const line = parse(exchangeLineSchema, record);
  const exact = exactTurn(line, record);
  return { turn: sanitizeTurn(exact ?? plainTurn(line), redactor), source: "import", fillsOnly: exact === null };
}

/** The turn as its server held it. If someone has edited the line, what it shows counts and `merge` does not. */
function exactTurn({ agent, generation_id, usage_by_model, ...texts }: ExchangeLine, record: JsonObject): Turn | null {
  const ledger = ledgerSchema.safeParse(record.merge).data;
  if (!ledger) return null;
  const turn = fromLedger({ ...ledger, agent, generation_id }, texts);
  // The first release, whose lines have no origin, named a project after the first root alone.
  const unchecked = "origin" in record ? ["id", "cost_usd", "cost_source"] : ["id", "project"];
  const shown = Object.entries(toExchange(turn)).filter(([name]) => !unchecked.includes(name) && name in record);
  const given: JsonObject = { ...record, usage_by_model: usage_by_model.map((part) => ({ ...part, ...UNKNOWN_COST })) };
  return shown.every(([name, value]) => isDeepStrictEqual(value, given[name])) ? turn : null;
}

function readNote(record: JsonObject, redactor: Redactor): Note {
  const { agent, conversation_id: conversationId, user, at, ...fields } = parse(noteLineSchema, record);
  return sanitizeNote({ agent, conversationId, user, at, fields }, redactor);
}

function parse<Line>(schema: z.ZodType<Line>, record: JsonObject): Line {
  const { data, error } = schema.safeParse(record);
  if (error) throw problemOf("invalid_field", error);
  return data;
}
