// How a turn's fingerprints are written down. A run is the lines that an edit added in one place, in order, with the
// unchanged line on each side. A file's runs are one string: `=Xk3_aQw9zBLm0-c=pR7tY` is a neighbour, two added lines and
// a neighbour, and a space begins the next run. It is stored, so the form can never change.

/** In base64url, so 30 bits. */
export const FINGERPRINT_LENGTH = 5;

export type RunLine = { fingerprint: string; isAdded: boolean };

/** `path` is from the top of the checkout. A file that was edited without adding a run has an empty string. */
export type FileRuns = [path: string, runs: string];

const RUN_LINE = new RegExp(String.raw`=?[\w-]{${FINGERPRINT_LENGTH}}`, "g");

export function writeRun(run: readonly RunLine[]): string {
  return run.map(({ fingerprint, isAdded }) => (isAdded ? fingerprint : `=${fingerprint}`)).join("");
}

export function joinRuns(runs: readonly string[]): string {
  return runs.filter(Boolean).join(" ");
}

export function readRuns(runs: string): RunLine[][] {
  return runs.split(" ").map((run) =>
    (run.match(RUN_LINE) ?? []).map((line) => ({
      fingerprint: line.slice(-FINGERPRINT_LENGTH),
      isAdded: line[0] !== "=",
    })),
  );
}

/** Shares the room so that one generated file does not crowd out the rest. A file that is cut keeps its first lines. */
export function fitRuns(files: readonly FileRuns[], characters: number): FileRuns[] {
  let room = characters;
  const smallestFirst = files.toSorted(([a, x], [b, y]) => x.length - y.length || (a < b ? -1 : 1));
  return smallestFirst.flatMap(([path, runs], index): FileRuns[] => {
    if (path.length > room) return [];
    const kept = runs.slice(0, Math.max(0, Math.floor(room / (files.length - index)) - path.length));
    room -= path.length + kept.length;
    return [[path, kept]];
  });
}
