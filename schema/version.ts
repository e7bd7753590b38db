import manifest from "../package.json" with { type: "json" };

export const VERSION: string = manifest.version;

/** The server names its version in this header of each answer of the API. */
export const VERSION_HEADER = "turnlog-version";

/** False for an unknown version. */
export function isBefore(version: string | null, other: string): boolean {
  const rank = (text: string): number =>
    text.split(".", 3).reduce((sum, part, place) => sum + Number.parseInt(part, 10) * 1e4 ** (2 - place), 0);
  return version !== null && rank(version) < rank(other);
}
