// What stands in a view's place while it loads, when it has nothing to show, and when it failed.
import type { ComponentChildren, VNode } from "preact";
import type { ApiError } from "../api/client.ts";
import { Icon, type IconName } from "./icon.tsx";

export function Loading({ what, rows = 4 }: { what: string; rows?: number }): VNode {
  return (
    <div class="skeleton" role="status" aria-label={`Loading ${what}`}>
      {Array.from({ length: rows }, (_, row) => (
        <div key={row} />
      ))}
    </div>
  );
}

type EmptyProps = { icon: IconName; title: string; children?: ComponentChildren };

export function Empty({ icon, title, children }: EmptyProps): VNode {
  return (
    <div class="state">
      <Icon name={icon} />
      <h2>{title}</h2>
      {children}
    </div>
  );
}

type FailureProps = { error: ApiError; retry: () => void; title?: string | undefined; children?: ComponentChildren };

export function Failure({ error, retry, title, children }: FailureProps): VNode {
  const canHelp = error.status === null || error.status === 429 || error.status >= 500;
  return (
    <div class="failure" role="alert">
      <Empty icon="warning" title={title ?? (error.status === 404 ? "Not found" : "That did not load")}>
        <p>{error.message}</p>
        <div class="state-actions">
          {canHelp && (
            <button type="button" class="button" onClick={retry}>
              Try again
            </button>
          )}
          {children}
        </div>
      </Empty>
    </div>
  );
}

export function ErrorMessage({ problem }: { problem: string | null }): VNode | null {
  return problem === null ? null : (
    <p class="problem" role="alert">
      {problem}
    </p>
  );
}
