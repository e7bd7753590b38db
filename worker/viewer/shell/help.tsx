import type { RefObject, VNode } from "preact";
import { IconButton } from "../ui/icon.tsx";
import { Tips } from "../ui/tips.tsx";

export function Help({ dialog }: { dialog: RefObject<HTMLDialogElement | null> }): VNode {
  return (
    <dialog ref={dialog} class="help" aria-label="Help" closedby="any">
      <IconButton icon="close" label="Close" onClick={() => dialog.current?.close()} />
      <Tips />
    </dialog>
  );
}
