import type { VNode } from "preact";
import type { Exchange } from "../../../schema/api/exchange.ts";
import { CopyButton } from "../ui/copy-button.tsx";
import { resumeCommand } from "./resume-command.ts";

export function Resume({ exchange }: { exchange: Exchange }): VNode | null {
  const command = resumeCommand(exchange);
  if (command === null) return null;
  const folder = exchange.workspace_roots[0] ?? "its workspace";
  return (
    <p class="resume" title={`Run it in ${folder}, on the laptop that has this conversation`}>
      Resume <code>{command}</code>
      <CopyButton text={command} label="Copy the command that resumes this conversation" />
    </p>
  );
}
