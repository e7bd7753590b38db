import type { VNode } from "preact";
import type { Forwarding, Rejection, Sender, Status, UnreadableTranscript } from "../../../schema/api/status.ts";
import { Badge } from "../ui/badge.tsx";
import { whole } from "../ui/format.ts";
import { Time } from "../ui/time.tsx";
import { agentWithVersion, hasBacklog, isFailing, isQuiet, isRecent, isRetired } from "./findings.ts";
import { Section, Table } from "./section.tsx";

function ago(at: string | null): VNode | null {
  return at === null ? null : <Time at={at} as="ago" />;
}

function stacked(first: VNode | string, ...below: (string | null | false)[]): VNode {
  return (
    <>
      {first}
      <small>{below.filter(Boolean).join(" · ")}</small>
    </>
  );
}

export function Laptops({ senders, now }: { senders: Sender[]; now: number }): VNode {
  const urgency = (sender: Sender): number =>
    isRetired(sender, now) ? -1 : Number(hasBacklog(sender) || isQuiet(sender, now));
  const state = (sender: Sender): VNode => (
    <>
      {isQuiet(sender, now) && <Badge tone={urgency(sender) > 0 ? "warning" : "plain"}>Quiet</Badge>}{" "}
      {hasBacklog(sender) && <Badge tone="warning">Backlog</Badge>}
      {urgency(sender) === 0 && <Badge tone="good">Active</Badge>}
    </>
  );
  const rows = senders
    .toSorted((a, b) => urgency(b) - urgency(a))
    .map((sender) => [
      stacked(sender.user ?? "Unknown user", sender.id, `token ${sender.token_name}`),
      state(sender),
      ago(sender.last_event_at),
      sender.backlog === null ? null : whole(sender.backlog),
      sender.version,
    ]);
  return (
    <Section id="laptops" title="Laptops" about="As each last reported. “turnlog doctor” on the laptop tells more.">
      <Table
        columns={["Laptop", "State", "Last event", "Waiting", "Version"]}
        rows={rows}
        none="No laptop has reported. The installed hook does with each event; a plain curl hook does not."
      />
    </Section>
  );
}

export function RejectionTable({ rejections }: { rejections: Rejection[] }): VNode {
  const rows = rejections.map(({ code, detail, fields, agent, event, user, sender_id, token_name, count, at }) => [
    <>
      <code>{code}</code> {code === "expired" && <Badge>Older than the retention</Badge>}
      {stacked(<p>{detail}</p>, code !== "expired" && fields.length > 0 && `Fields sent: ${fields.join(", ")}`)}
    </>,
    agent || event ? stacked(event ?? "Unnamed", agent) : null,
    stacked(user ?? "Unknown user", sender_id, token_name && `token ${token_name}`),
    whole(count),
    ago(at),
  ]);
  return <Table columns={["Cause", "Event", "From", "Times", "Last"]} rows={rows} none="Nothing has been refused." />;
}

const TRANSCRIPT_CAUSES: Record<UnreadableTranscript["cause"], string> = {
  missing: "The file was not there",
  unreadable: "The file could not be opened",
  not_understood: "Its format is unknown: upgrade turnlog on the laptop",
};

export function Transcripts({ unreadable }: { unreadable: UnreadableTranscript[] }): VNode {
  const rows = unreadable.map((each) => [
    agentWithVersion(each),
    TRANSCRIPT_CAUSES[each.cause],
    whole(each.count),
    ago(each.first_at),
    ago(each.last_at),
  ]);
  return (
    <Section
      id="transcripts"
      title="Unreadable transcripts"
      about="These turns lack their commentary, tokens and edits. “turnlog backfill” adds them once the files can be read."
    >
      <Table columns={["Agent", "Cause", "Turns", "First", "Last"]} rows={rows} none="No laptop has reported one." />
    </Section>
  );
}

function named({ name, agent, first_at }: Status["extra_fields"][number], now: number): VNode {
  return stacked(
    <>
      <code>{name}</code> {isRecent(first_at, now) && <Badge tone="warning">New</Badge>}
    </>,
    agent,
  );
}

export function Unknowns({ status, now }: { status: Status; now: number }): VNode {
  const events = status.ignored_events.toSorted((a, b) => b.first_at.localeCompare(a.first_at));
  return (
    <div class="card-grid">
      <Section id="events" title="Unknown event names" about="Acknowledged, and not kept. A renamed event shows here.">
        <Table
          columns={["Name", "Times", "First", "Last"]}
          rows={events.map((each) => [named(each, now), whole(each.count), ago(each.first_at), ago(each.last_at)])}
          none="None has arrived."
        />
      </Section>
      <Section id="fields" title="Unmapped fields" about="Kept with their exchange. A renamed field shows here.">
        <Table
          columns={["Name", "First", "Last"]}
          rows={status.extra_fields.map((each) => [named(each, now), ago(each.first_at), ago(each.last_at)])}
          none="None has arrived."
        />
      </Section>
    </div>
  );
}

export function Targets({ targets }: { targets: Forwarding[] }): VNode {
  const state = (target: Forwarding): VNode => {
    if (isFailing(target)) return <Badge tone="danger">Failing</Badge>;
    if (!target.configured) return <Badge>No longer set</Badge>;
    return target.last_success_at ? <Badge tone="good">Delivering</Badge> : <Badge>Nothing sent yet</Badge>;
  };
  const rows = targets
    .filter(({ configured, failed_attempts, abandoned }) => configured || failed_attempts + abandoned > 0)
    .map((target) => [
      target.target,
      state(target),
      ago(target.last_success_at),
      whole(target.failed_attempts),
      whole(target.abandoned),
      target.last_error && (
        <>
          {target.last_error} <small>{ago(target.last_error_at)}</small>
        </>
      ),
    ]);
  return (
    <Section id="forwarding" title="Forwarding">
      <Table
        columns={["Target", "State", "Last delivery", "Failed attempts", "Given up", "Last error"]}
        rows={rows}
        none="No target is set."
      />
    </Section>
  );
}
