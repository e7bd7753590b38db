import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Logo } from "../ui/icon.tsx";
import { ErrorMessage } from "../ui/states.tsx";
import { useTitle } from "../ui/use-title.ts";
import { cleanToken } from "./identify.ts";
import { ProviderLink } from "./provider-link.tsx";

type Props = {
  notice: string | null;
  hasProvider: boolean;
  onSubmit: (token: string, isRemembered: boolean) => Promise<void>;
};

export function SignIn({ notice, hasProvider, onSubmit }: Props): VNode {
  const [problem, setProblem] = useState(hasProvider ? null : notice);
  const [isBusy, setBusy] = useState(false);
  const field = useRef<HTMLInputElement>(null);
  const remember = useRef<HTMLInputElement>(null);
  useTitle("Sign in");
  useLayoutEffect(() => document.querySelector<HTMLElement>(".sign-in :is(a, input)")?.focus(), []);

  async function submit(event: Event): Promise<void> {
    event.preventDefault();
    setBusy(true);
    setProblem(null);
    try {
      await onSubmit(cleanToken(field.current?.value ?? ""), remember.current?.checked ?? false);
    } catch (error) {
      setProblem((error as Error).message);
      setBusy(false);
      field.current?.select();
    }
  }

  return (
    <form class="sign-in" onSubmit={submit}>
      <h1 class="brand">
        <Logo /> turnlog
      </h1>
      <p class="muted">Every prompt your agents were given, with its response.</p>
      {hasProvider && (
        <>
          <ErrorMessage problem={notice} />
          <ProviderLink />
          <p class="or">or</p>
        </>
      )}
      <label for="token">Token</label>
      {/* It has no name, so not even a native submit could put it into a URL. */}
      <input
        ref={field}
        id="token"
        type="password"
        autocomplete="current-password"
        required
        aria-invalid={problem !== null}
        aria-describedby="token-help"
      />
      <div id="token-help" aria-live="polite">
        {problem ? (
          <p class="problem">{problem}</p>
        ) : (
          <p class="muted">
            An admin or read token.{!hasProvider && " After “turnlog setup”, run “turnlog open” instead."}
          </p>
        )}
      </div>
      <label class="check">
        <input ref={remember} type="checkbox" /> Remember on this device
      </label>
      <button type="submit" class={hasProvider ? "button" : "button primary"} disabled={isBusy}>
        {isBusy ? "Checking…" : hasProvider ? "Use the token" : "Sign in"}
      </button>
    </form>
  );
}
