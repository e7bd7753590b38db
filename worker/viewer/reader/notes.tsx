// What is kept on a conversation rather than on a turn.
import type { VNode } from "preact";
import type { Decision, Delegation } from "../../../schema/api/conversation.ts";
import { CapturedText } from "../text/captured-text.tsx";
import { Badge } from "../ui/badge.tsx";
import { Disclosure } from "../ui/disclosure.tsx";
import { duration, words } from "../ui/format.ts";
import { Icon } from "../ui/icon.tsx";
import { Fields } from "./details.tsx";

const ACTIONS = new Map([
  ["follow_up", "followed up"],
  ["end", "ended"],
  ["hold", "held back"],
]);

export function DelegationView({ delegation }: { delegation: Delegation }): VNode {
  const { subagent_type, status, task, description, summary, duration_ms, modified_files } = delegation;
  const line = (
    <>
      <Icon name="branch" />
      <strong>Subagent {subagent_type}</strong>
      <span class="gist">{(description ?? task)?.slice(0, 200)}</span>
      {status && status !== "completed" && <Badge tone="warning">{status}</Badge>}
      {duration_ms !== null && <span>{duration(duration_ms)}</span>}
    </>
  );
  return (
    <Disclosure class="delegation" name={delegation.id} summary={line}>
      <Fields
        fields={[
          ["Task", [task ?? description]],
          ["Files edited", modified_files],
        ]}
      />
      {summary ? (
        <CapturedText name={`${delegation.id} summary`} text={summary} form="markdown" />
      ) : (
        <p class="absent">It gave no summary.</p>
      )}
    </Disclosure>
  );
}

export function DecisionView({ decision: { rule, action, reason, detail } }: { decision: Decision }): VNode {
  return (
    <p class="decision" title={reason ?? undefined}>
      <Icon name="rule" />
      <span>
        <strong>
          {rule ? <code>{rule}</code> : "A rule"} {ACTIONS.get(action ?? "") ?? words(action ?? "decided")}.
        </strong>{" "}
        {detail ?? words(reason ?? "")}
      </span>
    </p>
  );
}
