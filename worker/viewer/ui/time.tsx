import type { VNode } from "preact";
import { TIME_FORMATS } from "./format.ts";

export function Time({ at, as }: { at: string; as: keyof typeof TIME_FORMATS }): VNode {
  const date = new Date(at);
  return (
    <time dateTime={at} title={TIME_FORMATS.exact(date)}>
      {TIME_FORMATS[as](date)}
    </time>
  );
}
