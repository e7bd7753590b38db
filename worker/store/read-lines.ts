// Every volume compares the files with its own turns, and the longest matches of them all decide.
import type { LineMatch } from "../../schema/api/lines.ts";
import { LIMITS } from "../../schema/limits.ts";
import { headItemsOrOne } from "../../schema/measure.ts";
import { chooseAuthors } from "../core/lines/match.ts";
import type { Positioned } from "./merge-volumes.ts";
import type { Objects } from "./objects.ts";
import { comparePositions } from "./position.ts";
import { type Found, readFound } from "./read-exchanges.ts";
import type { Key } from "./volume/find.ts";
import type { LinesSearch } from "./volume/lines.ts";

/** `pages` has the turns of the matches, the oldest first. They come a page at a time, since a turn can be large. */
export type FoundLines = {
  matches: LineMatch[];
  pages: AsyncIterable<Found[]>;
  compared: string[];
  isPartial: boolean;
};

export async function findLines(objects: Objects, search: LinesSearch): Promise<FoundLines> {
  const volumes = await objects.directory.volumes();
  const answers = await Promise.all(
    volumes.map(async ({ number }) => ({ number, ...(await objects.volume(number).findSharedLines(search)) })),
  );
  const matches = chooseAuthors(
    search.files,
    answers.flatMap(({ stretches }) => stretches),
  );
  const wanted = new Set(matches.map(({ exchange_id }) => exchange_id));
  const keys = answers
    .flatMap(({ keys: own, number }) => own.map((key): Positioned<Key> => ({ ...key, position: [key.seq, number] })))
    .filter(({ id }) => wanted.has(id))
    .sort((a, b) => comparePositions(a.position, b.position));
  async function* pages(): AsyncGenerator<Found[]> {
    while (keys.length > 0) {
      const { length } = headItemsOrOne(keys, LIMITS.pageBytes, ({ bytes }) => bytes);
      yield await readFound(objects, keys.splice(0, length), search.scopes[0] ?? {});
    }
  }
  const compared = answers.flatMap((answer) => answer.compared);
  return { matches, pages: pages(), compared, isPartial: answers.some(({ isPartial }) => isPartial) };
}
