import type { VNode } from "preact";
import type { Api } from "../api/client.ts";
import { useAction } from "../api/use-action.ts";
import { useSession } from "../session/session.ts";
import { Icon } from "./icon.tsx";
import { ErrorMessage } from "./states.tsx";

type Props = { label: string; title: string; name: string; read: (api: Api) => Promise<Blob> };

/** Saves what `read` gives as a file. A plain link could not carry the token. */
export function DownloadButton({ label, title, name, read }: Props): VNode {
  const { api } = useSession();
  const { run, isBusy, problem } = useAction();

  async function save(): Promise<void> {
    const href = URL.createObjectURL(await read(api));
    Object.assign(document.createElement("a"), { href, download: name }).click();
    // The browser may read the blob only after it has asked where to save it.
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  return (
    <>
      <button type="button" class="button" title={title} aria-disabled={isBusy} onClick={() => run(save)}>
        <Icon name="download" /> <span>{label}</span>
      </button>
      <ErrorMessage problem={problem} />
    </>
  );
}
