// Reads turns from the transcripts of Claude Code, Codex, Gemini CLI and Cursor.
//
// Each agent has one reader in `readers/`: a pure function from a file's records to turns. Live capture and back-fill
// share it, so they agree on every id. It picks out prompts, messages, paths and counts, and nothing else leaves it.
//
// Both begin with `agentFolders(agent, home, env)`, the only places that are ever read.
//
// - Live: `checkTranscript` vouches for the path that a payload names, and `readTurn` reads one turn from the file's
//   end. Do both again while the file is missing, or the turn is null or lacks the hook's answer: transcripts lag.
//   `readTurnsSince` gives the turns that no hook tells of, such as compactions and interrupts.
//   `subagentTranscripts` gives the files of the conversation's subagents, for `readTurns`.
// - Back-fill: `findTranscripts` lists the files, and `readHistory` streams each of their turns once.
//
// Everything is synchronous, holds one turn in memory at a time, and reports a bad file instead of throwing.
// A turn whose `cwd` is null comes from an unknown workspace, which any exclusion might cover.
export {
  AGENTS_WITH_TRANSCRIPTS,
  agentFolders,
  checkTranscript,
  findTranscripts,
  possibleWorkspaces,
  subagentTranscripts,
  type Transcript,
} from "./files.ts";
export {
  type HistoryItem,
  readHistory,
  readTurn,
  readTurns,
  readTurnsSince,
  type TranscriptReport,
  type WantedTurn,
} from "./read.ts";
