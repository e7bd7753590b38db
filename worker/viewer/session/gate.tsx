// A tab is signed in by a token that it keeps, or else by the cookie that the server set after a visit to the identity
// provider. All tabs share that cookie, so a tab that finds a new sign-in in it tells the others.
import type { ComponentChildren, VNode } from "preact";
import { useEffect, useLayoutEffect, useMemo, useState } from "preact/hooks";
import type { BrowserSession } from "../../../schema/api/people.ts";
import type { Identity } from "../../../schema/api/token.ts";
import { Api, type ApiError } from "../api/client.ts";
import { useRoute } from "../route.ts";
import { Failure, Loading } from "../ui/states.tsx";
import { identify } from "./identify.ts";
import { type Session, SessionContext } from "./session.ts";
import { SignIn } from "./sign-in.tsx";
import { announce, forgetToken, keepToken, keptToken, listenToTabs, signOutAllTabs } from "./tabs.ts";
import { clearView, clearViewOfOthers, noteViewOwner } from "./view-owner.ts";

const TOKEN_ENDED = "The server no longer accepts your token. Sign in again to carry on.";
const COOKIE_ENDED = "Your sign-in has ended. Sign in again to carry on.";

/** `token` is null where the cookie is used. */
type Waiting = { step: "checking"; token: string | null; notice: string | null } | { step: "leaving"; token: null };
type State =
  | Waiting
  | { step: "failed"; token: string | null; error: ApiError; attempt: Waiting }
  | { step: "out"; token: null; notice: string | null }
  | { step: "in"; token: string | null; identity: Identity };

const OUT: State = { step: "out", token: null, notice: null };

function start(notice: string | null = null): State {
  return { step: "checking", token: keptToken(), notice };
}

/** Shows its children once someone who can read is signed in. The URL stays as it is, so a link survives signing in. */
export function Gate({ children }: { children: ComponentChildren }): VNode {
  const [state, setState] = useState(() => start());
  const [hasProvider, setHasProvider] = useState(false);
  const [revision, setRevision] = useState(0);
  /** A late answer to an earlier step's request changes nothing. */
  const advance = (next: () => State): void => setState((now) => (now === state ? next() : now));

  function entered(token: string | null, identity: Identity): State {
    clearViewOfOthers(identity);
    if (token === null) announce({ cookieOf: identity.id });
    return { step: "in", token, identity };
  }

  function signOut(): void {
    signOutAllTabs();
    clearView();
    setState(hasProvider ? { step: "leaving", token: null } : OUT);
  }

  function onRefused(): void {
    if (state.token !== null) forgetToken(state.token);
    advance(() => start(state.token === null ? COOKIE_ENDED : TOKEN_ENDED));
  }

  function askForToken(): void {
    if (state.token !== null) forgetToken(state.token);
    setState(OUT);
  }

  async function signIn(token: string, isRemembered: boolean): Promise<void> {
    const identity = await identify(token);
    keepToken(token, isRemembered);
    setState(entered(token, identity));
  }

  async function finish(waiting: Waiting): Promise<void> {
    if (waiting.step === "leaving") return new Api(null).change("POST", "/auth/logout").then(() => advance(() => OUT));
    const { token, notice } = waiting;
    const [browser, ofToken] = await Promise.all([
      // An admin's token must get in while sign-in is broken.
      new Api(null).json<BrowserSession>("/auth/session").catch((error) => (token ? null : Promise.reject(error))),
      token === null ? null : identify(token),
    ]);
    const identity = ofToken ?? browser?.identity;
    setHasProvider(browser?.sign_in ?? false);
    advance(() => (identity ? entered(token, identity) : { ...OUT, notice }));
  }

  useLayoutEffect(() => {
    if (state.step !== "checking" && state.step !== "leaving") return;
    finish(state).catch((error: ApiError) => {
      if (error.status === 401 && state.token !== null) onRefused();
      else advance(() => ({ step: "failed", token: state.token, error, attempt: state }));
    });
  }, [state]);

  useLayoutEffect(
    () =>
      listenToTabs((announcement) => {
        if ("cookieOf" in announcement) {
          const isBehind = state.step === "in" && state.token === null && state.identity.id !== announcement.cookieOf;
          if (isBehind || state.step === "out") setState(start());
        } else if (state.step !== "out" && state.step !== "leaving") {
          if (state.token !== null) forgetToken(state.token);
          clearView();
          setState(OUT);
        }
      }),
    [state],
  );

  useLayoutEffect(() => {
    if (state.step !== "in") return;
    const note = (): void => noteViewOwner(state.identity);
    note();
    addEventListener("hashchange", note);
    return () => removeEventListener("hashchange", note);
  }, [state]);

  const api = useMemo(() => state.step === "in" && new Api(state.token, onRefused), [state]);

  // A role can change while its owner is signed in, so it is asked for at each refresh, new page and return to the tab.
  // If this request fails, so does the page's own, which says why.
  const { page } = useRoute();
  function checkRole(): void {
    if (!api || state.step !== "in" || state.identity.role === null || document.hidden) return;
    api.json<Identity>("/v1/whoami").then(
      ({ id, role }) => (id !== state.identity.id || role !== state.identity.role) && advance(start),
      () => {},
    );
  }
  useEffect(checkRole, [revision, page]);
  useEffect(() => {
    addEventListener("visibilitychange", checkRole);
    return () => removeEventListener("visibilitychange", checkRole);
  }, [state]);

  if (api && state.step === "in") {
    const refresh = (): void => setRevision((before) => before + 1);
    const session: Session = { api, identity: state.identity, hasProvider, revision, refresh, signOut };
    return <SessionContext.Provider value={session}>{children}</SessionContext.Provider>;
  }
  return (
    <main class="gate">
      {state.step === "out" && <SignIn notice={state.notice} hasProvider={hasProvider} onSubmit={signIn} />}
      {(state.step === "checking" || state.step === "leaving") && <Loading what="the viewer" rows={1} />}
      {state.step === "failed" && (
        <Failure
          title={state.attempt.step === "leaving" ? "You are not signed out yet" : undefined}
          error={state.error}
          retry={() => setState({ ...state.attempt })}
        >
          {state.attempt.step === "checking" && (
            <button type="button" class="button" onClick={askForToken}>
              {state.token === null ? "Use a token" : "Use another token"}
            </button>
          )}
        </Failure>
      )}
    </main>
  );
}
