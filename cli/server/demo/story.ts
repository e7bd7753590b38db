// The demo's conversations are written as stories, which events.ts turns into what each agent's hooks would send.
import { createHash } from "node:crypto";
import type { LoopDecisionPayload, StopStatus } from "../../../schema/event.ts";

export type DemoAgent = "cursor" | "claude-code" | "codex" | "gemini" | "windsurf";

export type StoryTurn = {
  prompt: string;
  /** Absent in a turn that was interrupted. */
  response?: string;
  /** What the agent said before its response, which only a transcript has. */
  commentary?: string[];
  /** Paths within the project. */
  edits?: string[];
  stop?: StopStatus;
  loopCount?: number;
  subagent?: { subagent_type: string; description: string; task: string; summary: string };
  decision?: Pick<LoopDecisionPayload, "rule" | "action" | "reason" | "detail">;
};

export type Story = {
  /** Every id follows from it, so sending a story again adds nothing. */
  name: string;
  agent: DemoAgent;
  model: string;
  /** The N of demo-N@example.com. */
  user: number;
  project: string;
  minutesAgo: number;
  /** A story with a branch is also sent as a transcript and git would tell it. */
  branch?: string;
  /** Only its transcript is sent, and nothing from its hooks. */
  isBackfilled?: boolean;
  /** Between its turns, if more than a moment. */
  pauseMinutes?: number;
  turns: StoryTurn[];
};

/** A turn with its place in a story. */
export type Scene = { story: Story; turn: StoryTurn; conversation: string; generation: string; root: string };

export function fenced(language: string, code: string): string {
  return `\`\`\`${language}\n${code}\n\`\`\``;
}

export function paragraphs(...texts: string[]): string {
  return texts.join("\n\n");
}

/** A number below `limit` that looks random and is the same on every start. */
export function pick(seed: string, limit: number): number {
  return createHash("sha256").update(seed).digest().readUInt32BE() % limit;
}
