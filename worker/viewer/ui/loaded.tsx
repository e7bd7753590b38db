import type { ComponentChildren, VNode } from "preact";
import { useRequest } from "../api/use-request.ts";
import { Failure, Loading } from "./states.tsx";

type Props<Body> = { path: string; what: string; children: (body: Body) => ComponentChildren };

/** A part of a page that needs one request. */
export function Loaded<Body>({ path, what, children }: Props<Body>): VNode {
  const { data, error, isLoading, retry } = useRequest<Body>(path);
  if (error) return <Failure error={error} retry={retry} />;
  return data ? <div aria-busy={isLoading}>{children(data)}</div> : <Loading what={what} rows={2} />;
}
