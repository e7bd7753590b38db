import type { VNode } from "preact";
import type { Forwarding, Rejection, Status, UnreadableTranscript } from "../../../schema/api/status.ts";
import { useSession } from "../session/session.ts";
import { Badge } from "../ui/badge.tsx";
import { ConfirmButton } from "../ui/confirm.tsx";
import { whole } from "../ui/format.ts";
import { Section } from "../ui/section.tsx";
import { ago, stacked, Table } from "../ui/table.tsx";
import { agentWithVersion, hasGivenUp, hasLatestFailed, isFailing, isNew, type Moment } from "./findings.ts";

const SETTLED_STATES = { acknowledged: "Acknowledged", cleared: "Cleared", stray: "Stray request" };

export function RejectionTable({ rejections }: { rejections: Rejection[] }): VNode {
  const rows = rejections.map(
    ({ code, detail, fields, agent, event, user, sender_id, token_name, count, at, state }) => [
      <>
        <code>{code}</code> {code === "expired" && <Badge>Older than the retention</Badge>}{" "}
        {state !== "open" && <Badge>{SETTLED_STATES[state]}</Badge>}
        {stacked(<p>{detail}</p>, code !== "expired" && fields.length > 0 && `Fields sent: ${fields.join(", ")}`)}
      </>,
      agent || event ? stacked(event ?? "Unnamed", agent) : null,
      stacked(user ?? "Unknown user", sender_id, token_name && `token ${token_name}`),
      whole(count),
      ago(at),
    ],
  );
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

function named({ name, agent, first_at }: Status["extra_fields"][number], moment: Moment): VNode {
  return stacked(
    <>
      <code>{name}</code> {isNew(first_at, moment) && <Badge tone="warning">New</Badge>}
    </>,
    agent,
  );
}

export function Unknowns({ status, moment }: { status: Status; moment: Moment }): VNode {
  const events = status.ignored_events.toSorted((a, b) => b.first_at.localeCompare(a.first_at));
  return (
    <div class="card-grid">
      <Section id="events" title="Unknown event names" about="Acknowledged, and not kept. A renamed event shows here.">
        <Table
          columns={["Name", "Times", "First", "Last"]}
          rows={events.map((each) => [named(each, moment), whole(each.count), ago(each.first_at), ago(each.last_at)])}
          none="None has arrived."
        />
      </Section>
      <Section id="fields" title="Unmapped fields" about="Kept with their exchange. A renamed field shows here.">
        <Table
          columns={["Name", "First", "Last"]}
          rows={status.extra_fields.map((each) => [named(each, moment), ago(each.first_at), ago(each.last_at)])}
          none="None has arrived."
        />
      </Section>
    </div>
  );
}

export function Targets({ targets, moment }: { targets: Forwarding[]; moment: Moment }): VNode {
  const state = (target: Forwarding): VNode => {
    if (target.stopped_at) return <Badge tone="danger">Stopped</Badge>;
    if (isFailing(target, moment)) return <Badge tone="danger">Failing</Badge>;
    if (hasGivenUp(target, moment)) return <Badge tone="danger">Some given up</Badge>;
    if (target.waiting > 0) return <Badge tone="warning">Retrying</Badge>;
    if (!target.configured) return <Badge>No longer set</Badge>;
    if (hasLatestFailed(target)) return <Badge>Last attempt failed</Badge>;
    return target.last_success_at ? <Badge tone="good">Delivering</Badge> : <Badge>Nothing sent yet</Badge>;
  };
  const rows = targets
    .filter(({ configured, failed_attempts, abandoned }) => configured || failed_attempts + abandoned > 0)
    .map((target) => [
      target.target,
      state(target),
      ago(target.last_success_at),
      whole(target.waiting),
      <>
        {whole(target.abandoned)} <small>{ago(target.last_abandoned_at)}</small>
      </>,
      whole(target.failed_attempts),
      target.last_error && (
        <>
          {target.last_error} <small>{ago(target.last_error_at)}</small>
        </>
      ),
    ]);
  return (
    <Section
      id="forwarding"
      title="Forwarding"
      about="An exchange that a target does not take is tried again for three days."
      {...(targets.some(({ stopped_at }) => stopped_at) && { action: <Resume /> })}
    >
      <Table
        columns={["Target", "State", "Last delivery", "Waiting", "Given up", "Failed attempts", "Last error"]}
        rows={rows}
        none="No target is set."
      />
    </Section>
  );
}

function Resume(): VNode {
  const { api, refresh } = useSession();
  const act = (): Promise<void> => api.change("POST", "/v1/status/resume").then(refresh);
  return (
    <ConfirmButton verb="Resume" title="Deliver to the webhook again?" act={act}>
      <p>It answered 410, which asks for no more deliveries. What was given up meanwhile is not sent.</p>
    </ConfirmButton>
  );
}
