import { subjectOf } from "../erasures.ts";

/** The filters that match one value exactly. */
export const FACETS = [
  "status",
  "agent",
  "user",
  "model",
  "project",
  "repo",
  "branch",
  "origin",
  "conversation_id",
  "generation_id",
] as const;
export type Facets = Partial<Record<(typeof FACETS)[number], string | null | undefined>>;

/**
 * The index has a term for each filter's value, so that any mix of words and filters is one walk of it.
 * Folding removes `§`, so no text or query can pose as one of these terms.
 */
export function facetTerms(facets: Facets): string[] {
  return FACETS.flatMap((name) => {
    const value = facets[name];
    return value == null ? [] : facetTermOf(subjectOf(name, value));
  });
}

/** The terms that an exchange is indexed under. */
export function indexedFacets(facets: Facets): string[] {
  return facetTerms({ ...facets, project: facets.project?.toLowerCase() });
}

/** The FTS5 expressions that find them. */
export function facetExpressions({ project, ...others }: Facets): string[] {
  return [...facetTerms(others), ...(project == null ? [] : [anyCaseOf("project", project)])];
}

/** The index has the name in lower case, but for a row of release 0.2.0 that is not yet upgraded. */
export function anyCaseOf(facet: "project" | "file", name: string): string {
  return `(${[...new Set([name.toLowerCase(), name])].map((one) => facetTermOf(subjectOf(facet, one))).join(" OR ")})`;
}

/** A facet's term follows from the subject of its erasure, so an erasure finds its exchanges without knowing a name. */
export function facetTermOf(subject: string): string {
  return `§${subject.slice(0, 16)}`;
}
