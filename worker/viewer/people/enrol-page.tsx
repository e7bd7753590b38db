// Whoever approves a code gives the laptop behind it their own access. Someone else may have sent them the link, so the
// page says which machine is asking and from where, and nothing is approved without a click.

import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import type { Enrolment } from "../../../schema/api/enrolment.ts";
import { useAction } from "../api/use-action.ts";
import { useRequest } from "../api/use-request.ts";
import { type CurrentRoute, hrefOf, navigate } from "../route.ts";
import { ProviderLink } from "../session/provider-link.tsx";
import { useSession } from "../session/session.ts";
import { Field, typedIn } from "../ui/fields.tsx";
import { Page } from "../ui/page.tsx";
import { Empty, ErrorMessage, Failure, Loading } from "../ui/states.tsx";
import { Time } from "../ui/time.tsx";

export function EnrolPage({ route: { id: code } }: { route: CurrentRoute }): VNode {
  const { identity, hasProvider } = useSession();
  if (identity.via === "session") return <Page>{code ? <Request key={code} code={code} /> : <CodeForm />}</Page>;
  return (
    <Empty icon="lock" title="A person approves a laptop, and not a token">
      {hasProvider ? <ProviderLink /> : <p>This server has no sign-in. Install the hook with a token instead.</p>}
    </Empty>
  );
}

function CodeForm({ children }: { children?: ComponentChildren }): VNode {
  function submit(event: SubmitEvent & { currentTarget: HTMLFormElement }): void {
    event.preventDefault();
    navigate(hrefOf({ page: "enrol", id: typedIn(new FormData(event.currentTarget), "code") }));
  }
  return (
    <form class="card enrol" onSubmit={submit}>
      <h2>Approve a laptop</h2>
      {children}
      <Field
        label="Code"
        name="code"
        required
        autocapitalize="characters"
        spellcheck={false}
        help="“turnlog login” shows it."
      />
      <button type="submit" class="button primary">
        Continue
      </button>
    </form>
  );
}

function Request({ code }: { code: string }): VNode {
  const { api, identity } = useSession();
  const path = `/v1/enrolments/${encodeURIComponent(code)}`;
  const { data, error, retry } = useRequest<Enrolment>(path);
  const { run, isBusy, problem } = useAction();
  const [isApproved, setApproved] = useState<boolean | null>(null);
  const decide = (approve: boolean): Promise<void> =>
    run(() => api.change("POST", path, { approve }).then(() => setApproved(approve)));

  if (isApproved !== null) {
    return (
      <div role="status">
        <Empty
          icon={isApproved ? "check" : "close"}
          title={isApproved ? "The laptop is approved" : "The laptop was denied"}
        >
          <p>
            {isApproved
              ? "Go back to its terminal, where the hook is being installed."
              : "It got no access, and its code has ended."}
          </p>
          <a class="button" href="#/me">
            My laptops
          </a>
        </Empty>
      </div>
    );
  }
  if (error?.status === 404) {
    return (
      <CodeForm>
        <ErrorMessage problem={error.message} />
      </CodeForm>
    );
  }
  if (error) return <Failure error={error} retry={retry} />;
  if (!data) return <Loading what="the request" rows={2} />;
  const reach = identity.can.includes("read_all")
    ? "everyone's exchanges"
    : "your exchanges, and those that are shared with you";
  return (
    <div class="card enrol">
      <h2>Approve this laptop?</h2>
      <p class="user-code">{data.user_code}</p>
      <dl>
        <dt>Machine</dt>
        <dd>
          <bdi>{data.machine}</bdi>
        </dd>
        <dt>From</dt>
        <dd>{[data.address, data.place].filter(Boolean).join(", ") || "An unknown address"}</dd>
        <dt>Asked</dt>
        <dd>
          <Time at={data.requested_at} as="ago" />
        </dd>
      </dl>
      {!data.is_same_address && (
        <p class="callout">That is not this browser's address. This is normal over SSH or a VPN. Otherwise, deny it.</p>
      )}
      <p>
        It will send prompts and responses as <strong>{identity.user}</strong>, and can read {reach}.
      </p>
      <p class="muted">
        Approve only if you have just run <code>turnlog login</code> yourself, and it shows this code. If someone sent
        you this link, deny it.
      </p>
      <ErrorMessage problem={problem} />
      <div class="dialog-actions">
        <button type="button" class="button" aria-disabled={isBusy} onClick={() => decide(false)}>
          Deny
        </button>
        <button type="button" class="button primary" aria-disabled={isBusy} onClick={() => decide(true)}>
          Approve
        </button>
      </div>
    </div>
  );
}
