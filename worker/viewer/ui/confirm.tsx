import type { ComponentChildren, VNode } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useAction } from "../api/use-action.ts";
import { Icon, type IconName } from "./icon.tsx";
import { ErrorMessage } from "./states.tsx";

type DialogProps = {
  title: string;
  /** The words on the button that does it. */
  verb: string;
  isDangerous?: boolean;
  /** The dialog closes once this succeeds, and shows why if it fails. */
  act: (form: FormData) => Promise<unknown>;
  children: ComponentChildren;
};

/** A modal form, open for as long as it is rendered. The focus starts on its first field, or else on Cancel. */
function FormDialog(props: DialogProps & { onClose: () => void }): VNode {
  const { title, verb, isDangerous = false, act, onClose, children } = props;
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  const { run, isBusy, problem } = useAction();
  useLayoutEffect(() => dialog.current?.showModal(), []);

  function submit(event: SubmitEvent & { currentTarget: HTMLFormElement }): void {
    event.preventDefault();
    const form = new FormData(event.currentTarget);
    void run(() => act(form).then(() => dialog.current?.close()));
  }

  return (
    <dialog ref={dialog} class="dialog" aria-labelledby={titleId} onClose={onClose}>
      <form onSubmit={submit}>
        <h2 id={titleId}>{title}</h2>
        {children}
        <ErrorMessage problem={problem} />
        <div class="dialog-actions">
          <button type="button" class="button" onClick={() => dialog.current?.close()}>
            Cancel
          </button>
          <button type="submit" class={isDangerous ? "button danger" : "button primary"} aria-disabled={isBusy}>
            {verb}
          </button>
        </div>
      </form>
    </dialog>
  );
}

/**
 * A button that asks before it acts. `about` names its object, so that a screen reader can tell the buttons of a table
 * apart.
 */
export function ConfirmButton({ about, icon, ...dialog }: DialogProps & { about?: string; icon?: IconName }): VNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <button
        type="button"
        class={icon ? "icon-button" : "button small"}
        title={icon && `${dialog.verb} ${about}`}
        aria-label={about && `${dialog.verb} ${about}`}
        aria-haspopup="dialog"
        onClick={() => setOpen(true)}
      >
        {icon ? <Icon name={icon} /> : dialog.verb}
      </button>
      {isOpen && <FormDialog {...dialog} onClose={() => setOpen(false)} />}
    </>
  );
}
