import type { VNode } from "preact";
import type { Exchange } from "../../../schema/api/exchange.ts";
import { useSession } from "../session/session.ts";
import { CopyButton } from "../ui/copy-button.tsx";
import { resumeCommand } from "./resume-command.ts";

/** An agent resumes only what it has on the same laptop, so a teammate's conversation is handed on instead. */
export function Resume({ exchange }: { exchange: Exchange }): VNode {
  const { user } = useSession().identity;
  const resume = (user ?? exchange.user) === exchange.user ? resumeCommand(exchange) : null;
  const handOn = `turnlog continue ${exchange.id}`;
  const folder = exchange.workspace_roots[0] ?? "its workspace";
  return (
    <div class="ways-on">
      {resume !== null && (
        <p class="resume" title={`Run it in ${folder}, on the laptop that has this conversation`}>
          Resume <code>{resume}</code>
          <CopyButton text={resume} label="Copy the command that resumes this conversation" />
        </p>
      )}
      <p
        class="resume"
        title="It starts an agent on a brief of this conversation, on any laptop. Add --in codex for another agent"
      >
        {resume === null ? "Continue" : "Elsewhere"} <code>{handOn}</code>
        <CopyButton text={handOn} label="Copy the command that hands this conversation to an agent" />
      </p>
    </div>
  );
}
