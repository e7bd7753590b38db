import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { whole } from "./format.ts";

/** The first rows of a long table, and the button that shows the rest. */
export function useFirstRows<Row>(rows: Row[], count: number): [shown: Row[], toggle: VNode | false] {
  const [isUnfolded, setUnfolded] = useState(false);
  const toggle = rows.length > count && (
    <button type="button" class="button" aria-expanded={isUnfolded} onClick={() => setUnfolded(!isUnfolded)}>
      {isUnfolded ? "Show fewer" : `Show all ${whole(rows.length)}`}
    </button>
  );
  return [isUnfolded ? rows : rows.slice(0, count), toggle];
}
