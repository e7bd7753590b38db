import type { ComponentChildren, VNode } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import type { Identity } from "../../../schema/api/token.ts";
import { Api, type ApiError } from "../api/client.ts";
import { Failure, Loading } from "../ui/states.tsx";
import { identify } from "./identify.ts";
import { forget, keep, readKept } from "./kept.ts";
import { type Session, SessionContext } from "./session.ts";
import { SignIn } from "./sign-in.tsx";

const NO_LONGER_ACCEPTED = "The server no longer accepts your token. Enter another to carry on.";

type State =
  | { step: "out"; notice: string | null }
  | { step: "checking"; token: string }
  | { step: "failed"; token: string; error: ApiError }
  | { step: "in"; token: string; identity: Identity };

/** Shows its children once a token that can read is at hand. The URL stays as it is, so a link survives signing in. */
export function Gate({ children }: { children: ComponentChildren }): VNode {
  const [state, setState] = useState<State>(() => {
    const token = readKept("token");
    return token ? { step: "checking", token } : { step: "out", notice: null };
  });
  const [revision, setRevision] = useState(0);

  function signOut(notice: string | null): void {
    forget("token");
    setState({ step: "out", notice });
  }

  async function signIn(token: string, isRemembered: boolean): Promise<void> {
    const identity = await identify(token);
    keep("token", token, isRemembered ? "device" : "tab");
    setState({ step: "in", token, identity });
  }

  useEffect(() => {
    if (state.step !== "checking") return;
    const { token } = state;
    identify(token).then(
      (identity) => setState({ step: "in", token, identity }),
      (error: ApiError) =>
        error.status === 401 ? signOut(NO_LONGER_ACCEPTED) : setState({ step: "failed", token, error }),
    );
  }, [state]);

  const api = useMemo(() => state.step === "in" && new Api(state.token, () => signOut(NO_LONGER_ACCEPTED)), [state]);

  if (api && state.step === "in") {
    const refresh = (): void => setRevision((before) => before + 1);
    const session: Session = { api, identity: state.identity, revision, refresh, signOut: () => signOut(null) };
    return <SessionContext.Provider value={session}>{children}</SessionContext.Provider>;
  }
  return (
    <main class="gate">
      {state.step === "out" && <SignIn notice={state.notice} onSubmit={signIn} />}
      {state.step === "checking" && <Loading what="the viewer" rows={1} />}
      {state.step === "failed" && (
        <Failure error={state.error} retry={() => setState({ step: "checking", token: state.token })}>
          <button type="button" class="button" onClick={() => signOut(null)}>
            Use another token
          </button>
        </Failure>
      )}
    </main>
  );
}
