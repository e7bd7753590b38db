import type { VNode } from "preact";
import type { Sender } from "../../../schema/api/status.ts";
import { useSession } from "../session/session.ts";
import { Badge } from "../ui/badge.tsx";
import { ConfirmButton } from "../ui/confirm.tsx";
import { whole } from "../ui/format.ts";
import { Section } from "../ui/section.tsx";
import { ACTIONS, ago, stacked, Table } from "../ui/table.tsx";
import { hasBacklog, isForgotten, isQuiet } from "./findings.ts";

export function Laptops({ senders, now }: { senders: Sender[]; now: number }): VNode {
  const urgency = (sender: Sender): number =>
    isForgotten(sender, now) ? -1 : sender.locked_out ? 2 : Number(hasBacklog(sender) || isQuiet(sender, now));
  const rows = senders
    .toSorted((a, b) => urgency(b) - urgency(a))
    .map((sender) => [
      stacked(sender.user ?? "Unknown user", sender.machine ?? sender.id, `token ${sender.token_name}`),
      <LaptopState key="state" sender={sender} now={now} />,
      ago(sender.last_event_at),
      sender.backlog === null ? null : whole(sender.backlog),
      sender.version,
      <Retire key={sender.id} sender={sender} />,
    ]);
  return (
    <Section id="laptops" title="Laptops" about="As each last reported. “turnlog doctor” on the laptop tells more.">
      <Table
        columns={["Laptop", "State", "Last event", "Waiting", "Version", ACTIONS]}
        rows={rows}
        none="No laptop has reported. The installed hook does with each event; a plain curl hook does not."
      />
    </Section>
  );
}

function LaptopState({ sender, now }: { sender: Sender; now: number }): VNode {
  if (sender.locked_out) {
    return (
      <>
        <Badge tone={isForgotten(sender, now) ? "plain" : "danger"}>Locked out</Badge>
        <small>
          {sender.locked_out.cause} Last tried {ago(sender.locked_out.at)}.
        </small>
      </>
    );
  }
  if (!isQuiet(sender, now) && !hasBacklog(sender)) return <Badge tone="good">Active</Badge>;
  const tone = isForgotten(sender, now) ? "plain" : "warning";
  return (
    <>
      {isQuiet(sender, now) && <Badge tone={tone}>Quiet</Badge>}{" "}
      {hasBacklog(sender) && <Badge tone={tone}>Backlog</Badge>}
    </>
  );
}

function Retire({ sender }: { sender: Sender }): VNode {
  const { api, refresh } = useSession();
  const name = sender.machine ?? sender.id;
  const retire = (): Promise<void> =>
    api.change("DELETE", `/v1/laptops/${encodeURIComponent(sender.id)}`).then(refresh);
  return (
    <ConfirmButton verb="Retire" about={name} title={`Retire ${name}?`} act={retire}>
      <p>It leaves this list and stops asking for attention. Its exchanges stay.</p>
      <p class="muted">If its token still works, its next event lists it again.</p>
    </ConfirmButton>
  );
}
