// What a back-fill prints. Names, paths and versions come from transcripts, so each passes through `oneLine`.

import type { Found, Tally } from "../../../hook/sync/backfill.ts";
import { counted, oneLine } from "../../../hook/system/wording.ts";
import type { BackfillResult } from "../../../schema/api/outcomes.ts";
import type { TurnDetails } from "../../../schema/turn-details.ts";
import { projectOf } from "../../../schema/workspace.ts";
import { tableLines } from "../../common/table.ts";

const LISTED_FILES = 10;
const UNRECORDED =
  "They are from the time of release 0.1.0, which recorded no pauses. If none of them is private, use --before-upgrade.";

type Project = { turns: number; agents: Set<string>; first: string; last: string };

/** What a dry run would send. */
export class Preview {
  readonly #projects = new Map<string, Project>();
  #fillsOnly = 0;
  turns = 0;

  add({ agent, checkout, workspace_roots, transcript, fills_only }: TurnDetails): void {
    if (fills_only) this.#fillsOnly++;
    const name = checkout?.project ?? projectOf(workspace_roots) ?? "(unknown)";
    const day = transcript?.started_at?.slice(0, 10) ?? "";
    const project = this.#projects.get(name) ?? { turns: 0, agents: new Set<string>(), first: day, last: day };
    this.#projects.set(name, project);
    project.turns++;
    project.agents.add(agent);
    if (day < project.first) project.first = day;
    if (day > project.last) project.last = day;
    this.turns++;
  }

  lines(): string[] {
    const rows = [...this.#projects]
      .sort(([, a], [, b]) => b.turns - a.turns)
      .map(([name, { turns, agents, first, last }]) => [String(turns), first, last, [...agents].join(", "), name]);
    const table = rows.length > 0 ? tableLines([["Turns", "From", "To", "Agents", "Project"], ...rows]) : [];
    return this.#fillsOnly > 0
      ? [...table, `Only adding to what is stored: ${counted(this.#fillsOnly, "turn")}. ${UNRECORDED}`]
      : table;
  }
}

export function bytesIn({ conversations }: Found): number {
  return conversations.flatMap(({ sources }) => sources).reduce((sum, { bytes }) => sum + bytes, 0);
}

export function describeSize(found: Found): string {
  const count = found.conversations.reduce((sum, { sources }) => sum + sources.length, 0);
  if (count === 0) return "no transcripts";
  const agents = new Set(found.conversations.map(({ agent }) => agent));
  return `${counted(count, "transcript")} (${Math.max(0.1, bytesIn(found) / 1e6).toFixed(1)} MB) of ${[...agents].join(", ")}`;
}

/** The last line. `sent` is its beginning. */
export function describeCounts(sent: string, found: Found, tally: Tally): string {
  const [excluded, paused] = [tally.excluded + tally.unknown_workspace, tally.paused + tally.partly_paused];
  return `${sent}, ${excluded} excluded, ${paused} paused, ${found.leftOut.length + tally.unreadable} unreadable`;
}

export function describeOutcomes({ erased, expired, left_out }: BackfillResult): string[] {
  return [
    erased > 0 && `Not stored, since they were erased on the server: ${counted(erased, "turn")}.`,
    expired > 0 && `Not stored, since they are older than the server's retention: ${counted(expired, "turn")}.`,
    left_out > 0 && `Not stored, since no hook captured them: ${counted(left_out, "turn")}. ${UNRECORDED}`,
  ].filter((line) => line !== false);
}

export function describeLeftOut(found: Found, tally: Tally): string[] {
  const { unknown_workspace, undecided, copies, unchanged } = tally;
  const leftOut = [...found.leftOut, ...tally.leftOut];
  const files = leftOut.slice(0, LISTED_FILES).map(({ path, cause }) => `${oneLine(path, 1000)} ${oneLine(cause)}.`);
  return [
    unchanged > 0 && `Unchanged since the last back-fill: ${counted(unchanged, "transcript")}. --again sends them too.`,
    copies > 0 && `Left out, as copies in a fork or a duplicate: ${counted(copies, "turn")}.`,
    unknown_workspace > 0 && `Excluded, since the workspace is unknown: ${counted(unknown_workspace, "turn")}.`,
    undecided > 0 &&
      `Left for the next run, since they may yet edit an excluded folder: ${counted(undecided, "turn")}.`,
    ...files,
    leftOut.length > files.length && `And ${counted(leftOut.length - files.length, "more file")}.`,
  ].filter((line) => line !== false);
}
