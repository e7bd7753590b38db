import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { IconButton, type IconName } from "./icon.tsx";

const SHOWN_MS = 1800;

export function CopyButton({ text, label, icon = "copy" }: { text: string; label: string; icon?: IconName }): VNode {
  const [outcome, setOutcome] = useState("");
  useEffect(() => {
    const timer = outcome ? setTimeout(() => setOutcome(""), SHOWN_MS) : undefined;
    return () => clearTimeout(timer);
  }, [outcome]);

  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(text);
      setOutcome("Copied");
    } catch {
      setOutcome("The browser refused to copy");
    }
  }

  return (
    <span class="copy">
      <IconButton icon={outcome === "Copied" ? "check" : icon} label={label} onClick={copy} />
      <span class="copy-outcome" aria-live="polite">
        {outcome}
      </span>
    </span>
  );
}
