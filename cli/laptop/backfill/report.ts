// What a back-fill prints. Names, paths and versions come from transcripts, so each passes through `oneLine`.

import { counted, oneLine } from "../../../hook/system/wording.ts";
import type { BackfillResult } from "../../../schema/api/outcomes.ts";
import type { TurnDetails } from "../../../schema/turn-details.ts";
import { projectOf } from "../../../schema/workspace.ts";
import { tableLines } from "../../common/table.ts";
import type { Tally } from "./select.ts";

const LISTED_FILES = 10;

type Project = { turns: number; agents: Set<string>; first: string; last: string };

/** What a dry run would send. */
export class Preview {
  readonly #projects = new Map<string, Project>();
  turns = 0;

  add({ agent, checkout, workspace_roots, transcript }: TurnDetails): void {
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

  table(): string[] {
    const rows = [...this.#projects]
      .sort(([, a], [, b]) => b.turns - a.turns)
      .map(([name, { turns, agents, first, last }]) => [String(turns), first, last, [...agents].join(", "), name]);
    return rows.length > 0 ? tableLines([["Turns", "From", "To", "Agents", "Project"], ...rows]) : [];
  }
}

/** The last line. `sent` is its beginning. */
export function describeCounts(sent: string, { excluded, paused, unreadable }: Tally): string {
  return `${sent}, ${excluded} excluded, ${paused} paused, ${unreadable.length} unreadable`;
}

export function describeOutcomes({ erased, expired, refused, refusal }: BackfillResult): string[] {
  return [
    erased > 0 && `Not stored, since they were erased on the server: ${counted(erased, "turn")}.`,
    expired > 0 && `Not stored, since they are older than the server's retention: ${counted(expired, "turn")}.`,
    refused > 0 && `The server refused ${counted(refused, "turn")}. The first: ${oneLine(String(refusal))}`,
  ].filter((line) => line !== false);
}

export function describeLeftOut({ unreadable, unknownWorkspace, running }: Tally): string[] {
  const files = unreadable.slice(0, LISTED_FILES).map(({ transcript, report }) => {
    const version = report.agentVersion ? ` ${oneLine(report.agentVersion)}` : "";
    const problem = report.problem === "unreadable" ? "Could not read" : "Did not understand";
    return `${problem} ${oneLine(transcript.path)} (${transcript.format.agent}${version})`;
  });
  return [
    ...files,
    unreadable.length > files.length && `And ${counted(unreadable.length - files.length, "more file")}.`,
    unknownWorkspace > 0 && `Excluded, since the workspace is unknown: ${counted(unknownWorkspace, "turn")}.`,
    running > 0 && `Left for the next run, since the agent may still be at work: ${counted(running, "turn")}.`,
  ].filter((line) => line !== false);
}
