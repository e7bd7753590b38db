import type { ComponentProps, VNode } from "preact";
import { useId } from "preact/hooks";

type FieldProps = { label: string; help?: string } & ComponentProps<"input">;

export function Field({ label, help, ...input }: FieldProps): VNode {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      <input id={id} class="input" autocomplete="off" aria-describedby={help && `${id}-help`} {...input} />
      {help && <small id={`${id}-help`}>{help}</small>}
    </div>
  );
}

type RadioGroupProps = { label: string; name: string; meanings: Record<string, string>; first: string | null };

/** One of a few values, each with what it means. `first` is chosen at the start; with null, the user must pick one. */
export function RadioGroup({ label, name, meanings, first }: RadioGroupProps): VNode {
  return (
    <fieldset class="choice">
      <legend>{label}</legend>
      {Object.entries(meanings).map(([value, meaning]) => (
        <label key={value}>
          <input type="radio" name={name} value={value} required defaultChecked={value === first} />
          <strong>{value}</strong> <small>{meaning}</small>
        </label>
      ))}
    </fieldset>
  );
}

/** What was typed into a form's field, without the space around it. */
export function typedIn(form: FormData, name: string): string {
  return String(form.get(name) ?? "").trim();
}
