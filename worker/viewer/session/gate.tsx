import type { ComponentChildren, VNode } from "preact";
import { useEffect, useLayoutEffect, useMemo, useState } from "preact/hooks";
import type { Identity } from "../../../schema/api/token.ts";
import { Api, type ApiError } from "../api/client.ts";
import { Failure, Loading } from "../ui/states.tsx";
import { identify } from "./identify.ts";
import { type Session, SessionContext } from "./session.ts";
import { SignIn } from "./sign-in.tsx";
import { forgetToken, keepToken, keptToken, listenToTabs, signOutAllTabs } from "./tabs.ts";
import { clearView, clearViewOfOthers, noteViewOwner } from "./view-owner.ts";

const NO_LONGER_ACCEPTED = "The server no longer accepts your token. Enter another to carry on.";

type State =
  | { step: "out"; notice: string | null }
  | { step: "checking"; token: string }
  | { step: "failed"; token: string; error: ApiError }
  | { step: "in"; token: string; identity: Identity };

function start(notice: string | null): State {
  const token = keptToken();
  return token ? { step: "checking", token } : { step: "out", notice };
}

/** Shows its children once a token that can read is at hand. The URL stays as it is, so a link survives signing in. */
export function Gate({ children }: { children: ComponentChildren }): VNode {
  const [state, setState] = useState(() => start(null));
  const [revision, setRevision] = useState(0);

  function enter(token: string, identity: Identity): void {
    clearViewOfOthers(identity);
    setState({ step: "in", token, identity });
  }

  function leave(): void {
    clearView();
    setState({ step: "out", notice: null });
  }

  function signOut(): void {
    signOutAllTabs();
    leave();
  }

  /** A late answer to an earlier sign-in's request changes nothing. */
  function onRefused(token: string): void {
    forgetToken(token);
    setState((now) => (now === state ? start(NO_LONGER_ACCEPTED) : now));
  }

  async function signIn(token: string, isRemembered: boolean): Promise<void> {
    const identity = await identify(token);
    keepToken(token, isRemembered);
    enter(token, identity);
  }

  useEffect(() => {
    if (state.step !== "checking") return;
    const { token } = state;
    let isCurrent = true;
    identify(token).then(
      (identity) => isCurrent && enter(token, identity),
      (error: ApiError) =>
        isCurrent && (error.status === 401 ? onRefused(token) : setState({ step: "failed", token, error })),
    );
    return () => {
      isCurrent = false;
    };
  }, [state]);

  useLayoutEffect(() => {
    if (state.step === "out") return;
    return listenToTabs(() => {
      forgetToken(state.token);
      leave();
    });
  }, [state]);

  useLayoutEffect(() => {
    if (state.step !== "in") return;
    const note = (): void => noteViewOwner(state.identity);
    note();
    addEventListener("hashchange", note);
    return () => removeEventListener("hashchange", note);
  }, [state]);

  const api = useMemo(() => state.step === "in" && new Api(state.token, () => onRefused(state.token)), [state]);

  if (api && state.step === "in") {
    const refresh = (): void => setRevision((before) => before + 1);
    const session: Session = { api, identity: state.identity, revision, refresh, signOut };
    return <SessionContext.Provider value={session}>{children}</SessionContext.Provider>;
  }
  return (
    <main class="gate">
      {state.step === "out" && <SignIn notice={state.notice} onSubmit={signIn} />}
      {state.step === "checking" && <Loading what="the viewer" rows={1} />}
      {state.step === "failed" && (
        <Failure error={state.error} retry={() => setState({ step: "checking", token: state.token })}>
          <button type="button" class="button" onClick={() => onRefused(state.token)}>
            Use another token
          </button>
        </Failure>
      )}
    </main>
  );
}
