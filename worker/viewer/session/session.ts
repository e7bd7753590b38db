import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Identity } from "../../../schema/api/token.ts";
import type { Api } from "../api/client.ts";

export type Session = {
  api: Api;
  identity: Identity;
  /** Whether people can sign in by an identity provider. */
  hasProvider: boolean;
  /** Rises with each refresh. Nothing polls, since every read is charged to the operator's quota. */
  revision: number;
  refresh: () => void;
  signOut: () => void;
};

export const SessionContext = createContext<Session | null>(null);

export function useSession(): Session {
  const session = useContext(SessionContext);
  if (!session) throw new Error("This view must be rendered inside the Gate.");
  return session;
}
