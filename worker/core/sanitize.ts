// The one gate before any write, for events and imports alike: secrets are masked, then the limits applied.
import type { Note } from "../../schema/api/conversation.ts";
import type { NoteFields } from "../../schema/event.ts";
import { LIMITS } from "../../schema/limits.ts";
import { headBytes, headCharacters, headItems, jsonBytes, utf8Bytes } from "../../schema/measure.ts";
import { type ModelUsage, sumUsage } from "../../schema/model-usage.ts";
import { normalizeRepo } from "../../schema/repo.ts";
import { isoTime } from "../../schema/time.ts";
import { sanitizeFingerprints } from "./lines/fingerprints.ts";
import { withOwnDigest } from "./merge/masked-digests.ts";
import { mergeTurns } from "./merge/merge.ts";
import {
  type CheckoutFact,
  type Detail,
  emptyTurn,
  type Fact,
  type Reading,
  type Text,
  type Turn,
} from "./merge/turn.ts";
import { divide } from "./merge/usage.ts";
import type { Redactor } from "./redact/redactor.ts";
import { digest, exchangeIdOf } from "./text/digest.ts";

const MARGIN_CHARACTERS = 64 * 1024;
const ITERATIONS_BYTES = 1024 * 1024;

export function sanitizeTurn(raw: Turn, redactor: Redactor): Turn {
  const warnings = new Set(raw.warnings);
  const fact = <Value extends { length: number }>(
    given: Fact<Value> | null,
    clip: (value: Value) => Value,
  ): Fact<Value> | null => {
    if (!given) return null;
    const { value, count } = redactor.json(given.value);
    const clipped = clip(value);
    if (clipped.length < value.length) warnings.add("metadata_truncated");
    return { ...given, value: clipped, redactions: given.redactions + count };
  };
  const { conversation_id, user, model, agent_version, workspace_roots } = raw.facts;
  const facts = {
    conversation_id: conversation_id && { ...conversation_id, value: redactor.identifier(conversation_id.value) },
    model: fact(model, clipName),
    agent_version: fact(agent_version, clipName),
    user: user && { ...user, value: sanitizeUser(user.value, redactor) },
    workspace_roots: fact(workspace_roots, (roots) => headItems(roots, LIMITS.workspaceBytes, jsonBytes)),
  };
  if ([...raw.prompts, ...raw.responses, ...(raw.commentary ?? [])].some(({ text }) => !text.isWellFormed()))
    warnings.add("damaged_text");
  const responses = raw.responses.map((text) => sanitizeText(text, redactor));
  const answers = new Map(raw.responses.map(({ digest }, index) => [digest, responses[index]?.digest ?? null]));
  return mergeTurns(emptyTurn(raw.agent, redactor.identifier(raw.generation_id)), {
    ...raw,
    owner: raw.owner && sanitizeUser(raw.owner, redactor),
    prompts: raw.prompts.map((text) => sanitizeText(text, redactor)),
    responses,
    header_user: raw.header_user && sanitizeUser(raw.header_user, redactor),
    facts,
    details: raw.details.map((detail) => sanitizeDetail(detail, redactor)),
    warnings: [...warnings],
    commentary: raw.commentary?.map((text) => sanitizeText(text, redactor)),
    planned_in: raw.planned_in && redactor.identifier(raw.planned_in),
    checkout: raw.checkout && sanitizeCheckout(raw.checkout, redactor),
    reading: raw.reading && sanitizeReading(raw.reading, answers, redactor),
    imported_usage: raw.imported_usage && sanitizeParts(raw.imported_usage, redactor),
    fingerprints: sanitizeFingerprints(raw.fingerprints, redactor),
  });
}

export type RawNote = {
  agent: string;
  conversationId: string;
  user: string | null;
  at: number;
  fields: NoteFields;
};

export function sanitizeNote({ agent, conversationId, user, at, fields }: RawNote, redactor: Redactor): Note {
  const entries = Object.entries(fields).sort(([a], [b]) => (a < b ? -1 : 1));
  const content = Object.fromEntries(entries.map(([name, value]) => [name, sanitizeNoteField(name, value, redactor)]));
  const conversation_id = redactor.identifier(conversationId);
  // Of the masked content, so that the id gives nothing away, and an import arrives at the same one.
  const id = digest(JSON.stringify([agent, conversation_id, content]));
  const turn = fields.type !== "delegation" && { exchange_id: exchangeIdOf(agent, String(content.generation_id)) };
  const who = user && sanitizeUser(user, redactor);
  return { type: fields.type, id, agent, conversation_id, user: who, at: isoTime(at), ...turn, ...content } as Note;
}

export function sanitizeUser(user: string, redactor: Redactor): string {
  return clipName(redactor.user(user));
}

/** A plain `host/path` is already as it should be. Any other spelling could hold credentials. */
export function sanitizeRepo(repo: string): string | null {
  return /[:@]|\.git\/?$/.test(repo) ? normalizeRepo(repo) : repo;
}

function clipName(name: string): string {
  return headCharacters(name, LIMITS.nameCharacters);
}

function sanitizeText(text: Text, redactor: Redactor): Text {
  // Only the head can be kept, so only the head is read, with a margin that no secret on its edge outruns.
  const head = headCharacters(text.text, LIMITS.halfBytes + 2 * MARGIN_CHARACTERS);
  const maskedHead = redactor.text(head);
  const isEnough = head === text.text || maskedHead.value.length >= LIMITS.halfBytes + MARGIN_CHARACTERS;
  const { value, count } = isEnough ? maskedHead : redactor.text(text.text);
  // An imported text may itself be the head of a longer one, whose size it keeps.
  const unreadBytes = Math.max(text.bytes, utf8Bytes(text.text)) - utf8Bytes(isEnough ? head : text.text);
  const masked = { ...text, bytes: utf8Bytes(value) + unreadBytes, redactions: text.redactions + count, text: value };
  return count > 0 || (text.redactions > 0 && !text.is_digest_masked) ? withOwnDigest(masked) : masked;
}

/** `answers` has the digest that each response has after masking. */
function sanitizeReading(reading: Reading, answers: Map<string, string | null>, redactor: Redactor): Reading {
  const { fingerprints: given, ...rest } = reading;
  const { id, iterations, planned_in, guess, usage_by_model } = rest;
  const fingerprints = sanitizeFingerprints(given, redactor);
  const masked = iterations?.map((one) => ({
    ...one,
    ...(one.usage_by_model && { usage_by_model: sanitizeParts(one.usage_by_model, redactor) }),
    files: one.files.map((path) => redactor.text(path).value),
    answer: answers.get(one.answer ?? "") ?? null,
  }));
  const halves = Object.entries(guess ?? {}).map(([half, texts]) => [
    half,
    texts.map((text) => sanitizeText(text, redactor)),
  ]);
  return {
    ...rest,
    id: redactor.identifier(id),
    ...(usage_by_model && { usage_by_model: sanitizeParts(usage_by_model, redactor) }),
    ...(masked && { iterations: headItems(masked, ITERATIONS_BYTES, jsonBytes) }),
    ...(planned_in && { planned_in: redactor.identifier(planned_in) }),
    ...(guess && { guess: Object.fromEntries(halves) }),
    ...(fingerprints && { fingerprints }),
  };
}

/** The parts past the limit become one, of the turn's own model. */
function sanitizeParts(parts: ModelUsage[], redactor: Redactor): ModelUsage[] {
  const name = (given: string | null): string | null => given && clipName(redactor.text(given).value);
  const kept = parts.length > LIMITS.usageParts ? parts.slice(0, LIMITS.usageParts - 1) : parts;
  const rest = sumUsage(parts.slice(kept.length));
  return [
    ...kept.map((part) => ({ ...part, model: name(part.model), provider: name(part.provider), tier: name(part.tier) })),
    ...(rest ? divide(rest, [], null) : []),
  ];
}

function sanitizeCheckout(checkout: CheckoutFact, redactor: Redactor): CheckoutFact {
  const { repo } = checkout.value;
  const { value, count } = redactor.json({
    ...checkout.value,
    repo: repo && sanitizeRepo(repo),
  });
  const clip = (name: string | null): string | null => name && clipName(name);
  const { root, project, branch, head } = value;
  return {
    ...checkout,
    value: {
      root: root && headBytes(root, LIMITS.workspaceBytes / 2),
      project: clip(project),
      repo: clip(value.repo),
      branch: clip(branch),
      head: clip(head),
    },
    redactions: checkout.redactions + count,
  };
}

function sanitizeDetail([kind, name, value, order, redactions]: Detail, redactor: Redactor): Detail {
  // A hook's tool call comes named by its id and input, as JSON. Any other name is of turnlog's own making.
  const isCall = kind === "tool" && name.startsWith("[");
  const ownName = isCall ? digest(JSON.stringify(redactor.json(JSON.parse(name)).value)).slice(0, 16) : name;
  const maskedName = kind === "extra" ? redactor.text(name) : { value: ownName, count: 0 };
  const masked = redactor.json(value, kind === "extra" ? name : "");
  return [kind, maskedName.value, masked.value, order, redactions + maskedName.count + masked.count] as Detail;
}

function sanitizeNoteField(name: string, value: unknown, redactor: Redactor): unknown {
  if (name === "type" || value === "aborted" || value === "error") return value;
  if (Array.isArray(value)) return headItems(redactor.json(value).value, LIMITS.noteFieldBytes, jsonBytes);
  if (typeof value !== "string") return value;
  if (name === "generation_id") return redactor.identifier(value);
  const masked = redactor.text(value).value;
  return ["task", "description", "summary", "response"].includes(name)
    ? headBytes(masked, LIMITS.noteFieldBytes)
    : clipName(masked);
}
