import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { localZone } from "../../../schema/time.ts";
import { compact, dateRange, dollars } from "../ui/format.ts";
import { axisTop, type Bucket } from "./days.ts";
import { figureText, MEASURES, type Measure } from "./measures.ts";

const DAY = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", timeZone: "UTC" });
const DATE_LABELS = 5;

type Props = { buckets: Bucket[]; measure: Measure; hrefOf: (bucket: Bucket) => string };

/** Use over time. Each bar is a link to its exchanges, and the arrow keys move along them. */
export function Chart({ buckets, measure, hrefOf }: Props): VNode {
  const [pointed, setPointed] = useState<number | null>(null);
  const [steps, short] = measure === "cost_usd" ? [100, dollars] : [1, compact];
  const top = axisTop(steps * Math.max(...buckets.map(({ value }) => value ?? 0))) / steps;
  const last = buckets.length - 1;
  const labelEvery = Math.ceil(buckets.length / DATE_LABELS);
  const isDaily = buckets.every(({ since, until }) => since === until);
  const describe = (bucket: Bucket): string =>
    `${dateRange(bucket.since, bucket.until)}: ${figureText(bucket, measure)}`;
  const shown = buckets[pointed ?? -1];

  function onKeyDown(event: KeyboardEvent, index: number): void {
    const to = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: last }[event.key];
    if (to === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    (event.currentTarget as Element).closest("ol")?.querySelectorAll("a")[to]?.focus();
  }

  return (
    <figure class="chart">
      <figcaption>
        <h2>
          {MEASURES[measure]} {isDaily ? "by day" : "over time"}
        </h2>
        <span aria-hidden={shown !== undefined}>
          {shown ? describe(shown) : `Days in ${localZone().replaceAll("_", " ")}`}
        </span>
      </figcaption>
      <div class="axis" aria-hidden="true">
        {[top, top / 2, 0].map((value) => (
          <span key={value}>{short(value)}</span>
        ))}
      </div>
      <ol class="bars" onMouseLeave={() => setPointed(null)}>
        {buckets.map((bucket, index) => (
          <li key={bucket.until}>
            <a
              href={hrefOf(bucket)}
              aria-label={describe(bucket)}
              tabIndex={index === (shown ? pointed : last) ? 0 : -1}
              onMouseEnter={() => setPointed(index)}
              onFocus={() => setPointed(index)}
              onKeyDown={(event) => onKeyDown(event, index)}
            >
              {bucket.value === null ? (
                <span class="is-unknown" data-value="unknown" />
              ) : (
                bucket.value > 0 && (
                  <span data-value={figureText(bucket, measure)} style={{ height: `${(bucket.value / top) * 100}%` }} />
                )
              )}
            </a>
            {(last - index) % labelEvery === Math.floor(labelEvery / 2) && (
              <span class="tick" aria-hidden="true">
                {DAY.format(new Date(bucket.since))}
              </span>
            )}
          </li>
        ))}
      </ol>
    </figure>
  );
}
