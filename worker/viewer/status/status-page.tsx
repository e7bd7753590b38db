import type { VNode } from "preact";
import type { Rejection, Status } from "../../../schema/api/status.ts";
import { useAction } from "../api/use-action.ts";
import { useRequest } from "../api/use-request.ts";
import { useSession } from "../session/session.ts";
import { Icon } from "../ui/icon.tsx";
import { Page } from "../ui/page.tsx";
import { reveal } from "../ui/reveal.ts";
import { Section } from "../ui/section.tsx";
import { ErrorMessage, Failure, Loading } from "../ui/states.tsx";
import { type Finding, findingsOf, latest } from "./findings.ts";
import { Laptops } from "./laptops.tsx";
import { Store } from "./store.tsx";
import { RejectionTable, Targets, Transcripts, Unknowns } from "./tables.tsx";

export function StatusPage(): VNode {
  return (
    <Page>
      <Report />
    </Page>
  );
}

function Report(): VNode {
  const { data: status, error, isLoading, retry } = useRequest<Status>("/v1/status");
  const refused = useRequest<{ rejections: Rejection[] }>("/v1/rejections");
  if (error) return <Failure error={error} retry={retry} />;
  if (!status || !(refused.data || refused.error)) return <Loading what="the status" />;
  const now = Date.now();
  const moment = { now, acknowledgedUntil: status.acknowledged_until };
  const rejections = refused.data?.rejections ?? [];
  const findings = findingsOf(status, rejections, now);
  if (refused.error) findings.push({ tone: "warning", section: "rejections", text: "The refusals did not load" });
  return (
    <div class="sheet" aria-busy={isLoading}>
      <Findings findings={findings} />
      <Store store={status.store} />
      <Section id="rejections" title="Refused events" about="The names of their fields are kept, never the values.">
        {refused.error ? (
          <Failure error={refused.error} retry={refused.retry} />
        ) : (
          <RejectionTable rejections={rejections} />
        )}
      </Section>
      <Laptops senders={status.senders} now={now} />
      <Transcripts unreadable={status.unreadable_transcripts} />
      <Unknowns status={status} moment={moment} />
      <Targets targets={status.forwarding} moment={moment} />
      <p class="footnote">turnlog {status.version}</p>
    </div>
  );
}

function Findings({ findings }: { findings: Finding[] }): VNode {
  const { api, refresh } = useSession();
  const { run, isBusy, problem } = useAction();
  // Only as far as this page has shown, so that nothing is acknowledged unseen.
  const until = latest(findings.map(({ at }) => at));
  const acknowledge = (): Promise<void> => api.change("POST", `/v1/status/acknowledge?until=${until}`).then(refresh);
  return (
    <div class="card section findings">
      {findings.length === 0 ? (
        <h2 class="all-well">
          <Icon name="check" /> Nothing needs attention
        </h2>
      ) : (
        <>
          <div class="section-head">
            <h2>Needs attention</h2>
            {until && (
              <button
                type="button"
                class="button small"
                title="Past events stop asking for attention until they happen again"
                aria-disabled={isBusy}
                onClick={() => run(acknowledge)}
              >
                <Icon name="check" /> Acknowledge
              </button>
            )}
          </div>
          <ErrorMessage problem={problem} />
          <ul>
            {findings.map(({ tone, section, text }) => (
              <li key={text}>
                <button type="button" class={tone} onClick={() => reveal(section)}>
                  <Icon name="warning" /> {text}
                </button>
              </li>
            ))}
          </ul>
        </>
      )}
    </div>
  );
}
