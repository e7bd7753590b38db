import type { VNode } from "preact";
import type { Params } from "../route.ts";
import { DAY_MS } from "../ui/format.ts";
import { type Choice, Pill, type Unset } from "./pill.tsx";

export type Periods = { unset: Unset; choices: Choice[] };

const CUSTOM = "custom";

export function utcDay(ms: number): string {
  return new Date(ms).toISOString().slice(0, 10);
}

type Props = { params: Params; periods: Periods; onChange: (changes: Params) => void };

export function Period({ params: { since, until }, periods, onChange }: Props): VNode {
  const isCustom = Boolean(until) || /^\d{4}-/.test(since ?? "");

  function choose(value: string): void {
    if (value === CUSTOM) onChange({ since: utcDay(Date.now() - 6 * DAY_MS), until: utcDay(Date.now()) });
    else onChange({ since: value, until: undefined });
  }

  function dayField(name: "since" | "until", label: string, value = ""): VNode {
    // A year passes through 0002, 0020 and 0202 as it is typed.
    const change = (day: string): unknown => day.startsWith("0") || onChange({ [name]: day });
    return (
      <input
        type="date"
        aria-label={label}
        max="9999-12-31"
        value={value.slice(0, 10)}
        onChange={(event) => change(event.currentTarget.value)}
      />
    );
  }

  return (
    <>
      <Pill
        label="Time"
        unset={periods.unset}
        value={isCustom ? CUSTOM : since}
        choices={[...periods.choices, [CUSTOM, "Between dates"]]}
        onChange={choose}
      />
      {isCustom && (
        <span class="dates">
          {dayField("since", "First day, in UTC", since)} to {dayField("until", "Last day, in UTC", until)} UTC
        </span>
      )}
    </>
  );
}
