// Compares files with the fingerprints of the turns that edited them. The search index finds those turns by their paths,
// so the work follows the file's own history, and not the size of the store.
import type { AskedFile } from "../../../schema/api/lines.ts";
import { LIMITS } from "../../../schema/limits.ts";
import type { FileRuns } from "../../../schema/lines/runs.ts";
import { fingerprintsOf } from "../../core/lines/fingerprints.ts";
import { RunFinder, type Stretch } from "../../core/lines/match.ts";
import { seqRange, type Walk } from "../position.ts";
import type { Database } from "../sqlite.ts";
import type { ExchangeFilters, Key, Matches } from "./find.ts";
import { readLedger, readRow } from "./rows.ts";

/** Bounds one request's work, whatever its files. */
const MOST_TURNS = 5 * LIMITS.lineTurns.ofFile;
const MOST_STRETCH_LINES = 10 * LIMITS.askedLines.lines;

/** A turn must meet one of the scopes, and have no remote or one of `repos`. With null, any remote will do. */
export type LinesSearch = { scopes: ExchangeFilters[]; repos: string[] | null; files: AskedFile[] };
export type SharedLines = { stretches: Stretch[]; keys: Key[]; compared: string[]; isPartial: boolean };

type Candidate = { startedAt: number; repo: string | null; isTextless: boolean; files: FileRuns[] };

export function findSharedLines(
  db: Database,
  findKeys: (filters: ExchangeFilters, walk: Walk) => Matches<Key>,
  { scopes, repos, files }: LinesSearch,
): SharedLines {
  const candidates = new Map<string, Candidate>();
  const [keys, compared, stretches] = [new Map<string, Key>(), new Set<string>(), [] as Stretch[]];
  let [isPartial, stretchLines] = [false, 0];
  for (const [index, file] of files.entries()) {
    const finder = new RunFinder(file, index);
    const isNamed = file.paths.length > 0;
    const limit = isNamed ? LIMITS.lineTurns.ofFile : LIMITS.lineTurns.ofAnyFile;
    const walk = { range: seqRange({ until: finder.until }), order: "desc", limit } as const;
    const lists = scopes.map((scope) => findKeys({ ...scope, pathEnds: file.paths }, walk).items);
    isPartial ||= isNamed && lists.some(({ length }) => length === limit);
    for (const key of new Map(lists.flat().map((one) => [one.id, one])).values()) {
      const isSpent = stretchLines > MOST_STRETCH_LINES || (candidates.size >= MOST_TURNS && !candidates.has(key.id));
      isPartial ||= isSpent;
      if (isSpent) break;
      const candidate = candidates.get(key.id) ?? readCandidate(db, key.id);
      candidates.set(key.id, candidate);
      const { startedAt, repo, isTextless } = candidate;
      if (repo !== null && repos?.includes(repo) === false) continue;
      for (const [path, runs] of candidate.files) {
        if (isNamed && !file.paths.includes(path)) continue;
        if (isNamed && runs !== "") compared.add(key.id);
        for (const stretch of finder.stretchesOf({ id: key.id, startedAt, path, isTextless }, runs)) {
          keys.set(key.id, key);
          stretches.push(stretch);
          stretchLines += stretch.added.length;
        }
      }
    }
  }
  return { stretches, keys: [...keys.values()], compared: [...compared], isPartial };
}

function readCandidate(db: Database, id: string): Candidate {
  const row = readRow(db, id);
  const ledger = row?.files_edited ? readLedger(row) : null;
  const [files, isTextless] = [ledger ? fingerprintsOf(ledger) : [], ledger?.prompts[0]?.is_placeholder === true];
  return { startedAt: row?.started_at ?? 0, repo: row?.repo ?? null, isTextless, files };
}
