// FTS5's table `search_idx` has a row for each page of a segment on which a term begins. Its key is the index's number
// and that term, cut one byte after it parts from the term before: https://www.sqlite.org/fts5.html#fts5_data_structures
import { Buffer } from "node:buffer";
import type { Probe } from "../core/search/plan.ts";
import { rowsOf } from "./sql.ts";

/** In one segment: the pages on which a probe's terms begin and end, and the next page on which any term begins. */
type Stretch = { probe: number; first: number; last: number; next: number | null; nextKey: string };

/** About how many pages of the search index each probe covers, without reading them. */
export async function countIndexPages(db: D1Database, probes: readonly Probe[]): Promise<number[]> {
  if (probes.length === 0) return [];
  const ranges = probes.map(({ term, isPrefix }) => [`0${term}`, `0${term}${isPrefix ? "\u{10FFFF}" : ""}`] as const);
  const nearest = (column: string, comparison: "<=" | ">", end: 0 | 1): string =>
    `(SELECT ${column} FROM search_idx WHERE segid = segment.id AND term ${comparison} CAST(value ->> ${end} AS BLOB)
      ORDER BY term ${comparison === ">" ? "ASC" : "DESC"} LIMIT 1)`;
  // A page number has a flag as its lowest bit.
  const stretches = await rowsOf<Stretch>(
    db,
    `WITH RECURSIVE segment(id) AS (
       SELECT min(segid) FROM search_idx
       UNION ALL
       SELECT (SELECT min(segid) FROM search_idx WHERE segid > id) FROM segment WHERE id IS NOT NULL)
     SELECT key AS probe, ${nearest("pgno >> 1", "<=", 0)} AS first, ${nearest("pgno >> 1", "<=", 1)} AS last,
       ${nearest("pgno >> 1", ">", 1)} AS next, ${nearest("hex(term)", ">", 1)} AS nextKey
     FROM json_each(?) CROSS JOIN segment WHERE segment.id IS NOT NULL`,
    JSON.stringify(ranges),
  );
  return ranges.map(([key], index) =>
    stretches.filter(({ probe }) => probe === index).reduce((sum, stretch) => sum + pagesOf(key, stretch), 0),
  );
}

/** The pages before `next` belong to the last term that began, which may be a common neighbour of a rare probe. */
function pagesOf(key: string, { first, last, next, nextKey }: Stretch): number {
  if (next === null) return last - first;
  const mayBeOwn = Buffer.from(key).toString("hex").toUpperCase().startsWith(nextKey.slice(0, -2));
  return (mayBeOwn ? next - 1 : last) - first;
}
