import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Icon } from "../ui/icon.tsx";

export type Choice = [value: string, label: string];

/** What is said while nothing is chosen. */
export type Unset = [onPill: string, inMenu: string];

type Props = {
  label: string;
  unset: Unset;
  value: string | undefined;
  choices: Choice[];
  onChange: (value: string) => void;
  onOpen?: () => void;
};

/** A native select under a pill that is only as wide as its present choice. */
export function Pill({ label, unset, value = "", choices, onChange, onOpen }: Props): VNode {
  const chosen = choices.find(([known]) => known === value);
  // A link may carry a value that the choices lack.
  const options = chosen || !value ? choices : [[value, value], ...choices];
  return (
    <span class={value ? "pill is-set" : "pill"}>
      <span aria-hidden="true">{value ? (chosen?.[1] ?? value) : unset[0]}</span>
      <Icon name="down" />
      <select
        onFocus={onOpen}
        onPointerDown={onOpen}
        aria-label={label}
        value={value}
        onChange={(event) => onChange(event.currentTarget.value)}
      >
        <option value="">{unset[1]}</option>
        {options.map(([optionValue, optionLabel]) => (
          <option key={optionValue} value={optionValue}>
            {optionLabel}
          </option>
        ))}
      </select>
    </span>
  );
}

type TextProps = Pick<Props, "label" | "value" | "onChange"> & { hint: string };

/** For a filter with too many choices to list. Enter, or leaving the field, applies it. */
export function TextPill({ label, hint, value = "", onChange }: TextProps): VNode {
  const field = useRef<HTMLInputElement>(null);
  // The field is not controlled, since the page may be drawn again while one types.
  useLayoutEffect(() => {
    if (field.current) field.current.value = value;
  }, [value]);
  return (
    <label class={value ? "pill is-set" : "pill"}>
      <span>{label}</span>
      <input
        ref={field}
        placeholder={hint}
        autocomplete="off"
        autocapitalize="off"
        spellcheck={false}
        onChange={(event) => onChange(event.currentTarget.value.trim())}
      />
    </label>
  );
}
