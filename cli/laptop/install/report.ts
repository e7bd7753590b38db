import fs from "node:fs";
import { AGENTS } from "../../../hook/agents/index.ts";
import type { ServerCheck } from "../../../hook/send/connection.ts";
import { describeOtherSpools } from "../../../hook/spool/backlog.ts";
import { spoolFor } from "../../../hook/spool/layout.ts";
import { findHistory } from "../../../hook/sync/backfill.ts";
import type { Config } from "../../../hook/system/config.ts";
import type { Home } from "../../../hook/system/home.ts";
import { describeSize } from "../backfill/report.ts";
import { ADMIN_TOKEN_WARNING } from "./check-server.ts";
import { describeParked } from "./waiting-events.ts";

const READS_TRANSCRIPTS =
  "When a turn ends, its transcript is read for what the agent said, its tokens and the paths that it edited, and git " +
  "for the repository, branch and commit. File contents, tool input and output, and thoughts are never sent from a " +
  'transcript. "turnlog install --no-transcripts" stops the reading of transcripts.';
const KEEPS_FINGERPRINTS =
  'No code is stored. For "turnlog why", each line that an agent adds to a repository is kept as a short hash, ' +
  "unless it holds a secret or git ignores its file.";
const READS_ONLY_GIT = "Transcripts are not read. When a turn ends, git is read for the repository, branch and commit.";

export function report(home: Home, config: Config, identity: ServerCheck | null): void {
  const user = identity?.user ?? config.user;
  console.log(`Events go to ${config.url}${user ? `, as ${user}` : ""}${config.tools ? ", tool calls included" : ""}.`);
  console.log(config.transcripts ? READS_TRANSCRIPTS : READS_ONLY_GIT);
  console.log(KEEPS_FINGERPRINTS);
  if (config.exclude.length > 0) {
    console.log(
      `Never sent: turns that touch ${config.exclude.join(", ")}, or name no workspace. So each turn is held until it ends.`,
    );
  }
  for (const line of [...describeParked(spoolFor(home, config.url)), ...describeOtherSpools(home, config.url)])
    console.log(line);
  if (identity?.upgradeAdvice) console.error(`Warning: ${identity.upgradeAdvice}`);
  if (fs.existsSync(home.paused)) console.log('Capture is paused. "turnlog resume" starts it again.');
  if (identity?.scope === "admin") console.error(`Warning: ${ADMIN_TOKEN_WARNING}`);
  console.log(`Restart any agent that is open. To check each link, run ${home.launcher} doctor`);
}

export function reportHistory(home: Home, config: Config): void {
  const found = findHistory(home, config, AGENTS);
  const advice = `To send it, run ${home.launcher} backfill (with --dry-run, it shows what would go).`;
  if (found.conversations.length > 0) console.log(`Found history on this laptop: ${describeSize(found)}. ${advice}`);
  else console.log('Found no history. "turnlog backfill" sends any that is restored later.');
}
