// Finds an agent that has had a turn since its last hook call, whatever kept the hook from running.
// A transcript's own time is not enough, since agents also write to it during a long turn and when they exit. So the
// last turn of each newer file is read, for its time. Nothing of it is kept or sent.
import type { Agent } from "../../../hook/agents/agent.ts";
import type { Source } from "../../../hook/agents/history.ts";
import { foldersOf, placesOf } from "../../../hook/agents/places.ts";
import { readAccountedUntil } from "../../../hook/spool/last-call.ts";
import { spoolFor } from "../../../hook/spool/layout.ts";
import type { Config } from "../../../hook/system/config.ts";
import { followLinks } from "../../../hook/system/disk/files.ts";
import type { Home } from "../../../hook/system/home.ts";
import { oneLine } from "../../../hook/system/wording.ts";
import { type Finding, fault, note, warning } from "./finding.ts";

const MOST_FILES = 20;
/** For a transcript whose turns have no known time: how long a turn may go on writing without a hook call. */
const LONG_TURN_MS = 10 * 60_000;

export function checkSilence(home: Home, agent: Agent, config: Config): Finding[] {
  const { name, title, history, capture, folder } = agent;
  const since = readAccountedUntil(spoolFor(home, config.url), name);
  if (since === null || !config.transcripts || !history) return [];
  const places = placesOf(home, config, name);
  const { sources, leftOut } = history.list(places);
  const [first] = leftOut;
  const others =
    leftOut.length > 1 ? ` So are ${leftOut.length - 1} more, which "turnlog backfill --dry-run" lists.` : "";
  const findings = first
    ? [note(`${title}: ${oneLine(first.path, 1000)} ${first.cause}, and is left out.${others}`)]
    : [];
  // An application that builds on the agent keeps a history elsewhere, and runs none of the user's hooks.
  const ownFolders = (history.folders?.(places) ?? foldersOf(folder, places)).map(followLinks);
  const missed = sources
    .filter((source) => source.modifiedAt > since && ownFolders.some((own) => source.name.startsWith(own)))
    .sort((a, b) => b.modifiedAt - a.modifiedAt)
    .slice(0, MOST_FILES)
    .find((source) => lastCallDueAt(agent, source) > since);
  if (!missed) return findings;
  const text =
    `${title}: its transcript ${oneLine(missed.name, 1000)} has a turn that is newer than its last hook call. ` +
    `${capture.silenceAdvice ?? "Restart it."} Then give it a prompt, and run "turnlog doctor" again.`;
  return [...findings, capture.hasModeWithoutHooks ? warning(text) : fault(text)];
}

/** NaN when the source's last turn called for no hook. */
function lastCallDueAt({ history, capture }: Agent, source: Source): number {
  const { turns = [], problem } = history?.read(source, null, Date.now()) ?? {};
  const turn = turns.findLast(({ prompts }) => prompts.length > 0);
  if (problem === "not_understood" || turn?.started_at === null) return source.modifiedAt - LONG_TURN_MS;
  if (turn?.origin !== "user" || turn.copied) return Number.NaN;
  const answeredAt = turn.messages.at(-1)?.ends_stop ? turn.ended_at : null;
  return Date.parse((capture.hooksOnlyAfterAnswer ? answeredAt : turn.started_at) ?? "");
}
