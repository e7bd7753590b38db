import type { ComponentChildren, VNode } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useAction } from "../api/use-action.ts";
import { Icon, type IconName } from "./icon.tsx";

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
        <Trouble problem={problem} />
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

/** A button that asks before it acts. `about` tells it from its like in other rows, for a screen reader. */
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

export function Trouble({ problem }: { problem: string | null }): VNode | null {
  return problem === null ? null : (
    <p class="problem" role="alert">
      {problem}
    </p>
  );
}
