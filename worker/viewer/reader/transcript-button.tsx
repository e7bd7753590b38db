import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Api } from "../api/client.ts";
import { useSession } from "../session/session.ts";
import { Icon } from "../ui/icon.tsx";

/** Saves the whole conversation as Markdown. A plain link could not carry the token. */
export function TranscriptButton({ path, name }: { path: string; name: string }): VNode {
  const { api } = useSession();
  const [isBusy, setBusy] = useState(false);
  const [problem, setProblem] = useState<string | null>(null);

  async function save(): Promise<void> {
    if (isBusy) return;
    setBusy(true);
    setProblem(null);
    try {
      const href = URL.createObjectURL(new Blob(await transcriptPages(api, path), { type: "text/markdown" }));
      const download = `conversation-${name.replace(/[^\w-]+/g, "-").slice(0, 60)}.md`;
      Object.assign(document.createElement("a"), { href, download }).click();
      // The browser may read the blob only after it has asked where to save it.
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    } catch (error) {
      setProblem((error as Error).message);
    }
    setBusy(false);
  }

  return (
    <>
      <button
        type="button"
        class="button"
        title="Download the transcript as Markdown"
        aria-disabled={isBusy}
        onClick={save}
      >
        <Icon name="download" /> <span>Transcript</span>
      </button>
      {problem && (
        <p class="problem" role="alert">
          {problem}
        </p>
      )}
    </>
  );
}

async function transcriptPages(api: Api, path: string): Promise<string[]> {
  const pages: string[] = [];
  for (let next: string | undefined = `${path}?format=markdown&limit=200`; next; ) {
    const { text, headers } = await api.text(next);
    pages.push(pages.length > 0 ? `\n${text}` : text);
    next = /<([^>]+)>; rel="next"/.exec(headers.get("Link") ?? "")?.[1];
  }
  return pages;
}
