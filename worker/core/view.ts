// Who may read a turn. A caller who does not read everyone's has a view: their own turns, widened by shares. It is made once
// for each request, and the store applies it: as terms of the index where it lists or searches, and by `isInView` elsewhere.
// Wherever a view is optional, its absence means everyone's turns.
import type { Share } from "../../schema/api/share.ts";
import { type Turn, userOf } from "./merge/turn.ts";
import { facetTerms } from "./search/facets.ts";

export type View = {
  reader: string | null;
  /** False for what others have shared, alone. */
  hasOwn: boolean;
  /** By whose turns they are. */
  conversations: Map<string | null, Set<string>>;
  /** The same. Null stands for anyone's. */
  repos: Map<string | null, Set<string>>;
};

/** All that a view asks of a turn. */
export type Viewed = { user: string | null; conversation_id: string | null; repo: string | null };

/** No exchange has this term. */
const NOTHING = "§0";

export function viewOf(reader: string | null, shares: Iterable<Share> = []): View {
  const view: View = { reader, hasOwn: reader !== null, conversations: new Map(), repos: new Map() };
  for (const { user, conversation_id, repo } of shares) {
    const [byUser, name] = conversation_id === null ? [view.repos, repo] : [view.conversations, conversation_id];
    if (name !== null && (user === null || user !== reader))
      byUser.set(user, (byUser.get(user) ?? new Set()).add(name));
  }
  return view;
}

export function viewedOf(turn: Turn): Viewed {
  const { facts, checkout } = turn;
  return {
    user: userOf(turn),
    conversation_id: facts.conversation_id?.value ?? null,
    repo: checkout?.value.repo ?? null,
  };
}

export function isInView(view: View | undefined, { user, conversation_id, repo }: Viewed): boolean {
  if (!view) return true;
  if (user !== null && user === view.reader) return view.hasOwn;
  const has = (names: Set<string> | undefined, name: string | null): boolean =>
    name !== null && names?.has(name) === true;
  const isConversationShared = user !== null && has(view.conversations.get(user), conversation_id);
  return isConversationShared || has(view.repos.get(user), repo) || has(view.repos.get(null), repo);
}

/** The reader, if the view is their own turns and no more. */
export function soleUserOf({ reader, hasOwn, conversations, repos }: View): string | undefined {
  return reader !== null && hasOwn && conversations.size + repos.size === 0 ? reader : undefined;
}

/** What the index is asked for a view. Shares are grouped by user, since FTS5 looks at each part of an OR at every step. */
export function viewExpression({ reader, hasOwn, conversations, repos }: View): string {
  const anyOf = (terms: string[]): string => `(${terms.join(" OR ") || NOTHING})`;
  const shared = [...new Set([...conversations.keys(), ...repos.keys()])].map((user) => {
    const places = [
      ...[...(conversations.get(user) ?? [])].flatMap((conversation_id) => facetTerms({ conversation_id })),
      ...[...(repos.get(user) ?? [])].flatMap((repo) => facetTerms({ repo })),
    ];
    return `(${[...facetTerms({ user }), anyOf(places)].join(" AND ")})`;
  });
  const own = facetTerms({ user: reader });
  return hasOwn ? anyOf([...own, ...shared]) : `(${[anyOf(shared), ...own].join(" NOT ")})`;
}
