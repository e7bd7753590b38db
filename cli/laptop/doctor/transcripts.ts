import { agentNamed } from "../../../hook/agents/index.ts";
import { spoolFor } from "../../../hook/spool/layout.ts";
import { readProblems } from "../../../hook/sync/problems.ts";
import type { Config } from "../../../hook/system/config.ts";
import type { Home } from "../../../hook/system/home.ts";
import { counted, oneLine } from "../../../hook/system/wording.ts";
import { type Finding, note, warning } from "./finding.ts";

const CAUSES = {
  not_understood: 'could not be understood. Upgrade turnlog, and then run "turnlog backfill"',
  unreadable: 'could not be read. Check its permissions, and then run "turnlog backfill"',
  missing: 'was missing, or lacked the turn. If it has the turn by now, "turnlog backfill" sends it',
};

/** Prompts and responses still arrive, so none of this is a fault. */
export function checkTranscripts(home: Home, config: Config): Finding[] {
  if (!config.transcripts) {
    return [
      note(
        'Transcripts are not read, so turns lack tokens and commentary. "turnlog install --transcripts" starts that.',
      ),
    ];
  }
  return readProblems(spoolFor(home, config.url)).map(({ agent, agent_version, cause, count, path, last_at }) => {
    const who = `${agentNamed(agent)?.title ?? agent} ${oneLine(agent_version ?? "(version unknown)")}`;
    const text = `${who}: no details for ${counted(count, "turn")}, the last at ${last_at}. Its transcript ${oneLine(path, 500)} ${CAUSES[cause]}.`;
    return cause === "missing" ? note(text) : warning(text);
  });
}
