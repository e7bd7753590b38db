import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { counted } from "../ui/format.ts";
import { AsTyped, Markdown, Verbatim } from "./markdown.tsx";

/** A half can be 768 KiB, and a conversation has many. Each shows this much until the reader asks for the rest. */
const FOLDED_CHARACTERS = 12_000;
/** A longer text is shown without formatting, which would hold up the page. */
const FORMATTED_CHARACTERS = 100_000;

const FORMS = { markdown: Markdown, typed: AsTyped, source: Verbatim };

type Props = { text: string; form: keyof typeof FORMS; startsUnfolded?: boolean };

export function CapturedText({ text, form, startsUnfolded = false }: Props): VNode {
  const [choice, setChoice] = useState<boolean | null>(null);
  const isLong = text.length > FOLDED_CHARACTERS;
  const isFolded = isLong && !(choice ?? startsUnfolded);
  const content = useMemo(() => {
    const shown = isFolded ? headOf(text) : text;
    const Form = shown.length > FORMATTED_CHARACTERS ? Verbatim : FORMS[form];
    return <Form text={shown} />;
  }, [text, form, isFolded]);

  return (
    <>
      <div class={isFolded ? "captured is-folded" : "captured"}>{content}</div>
      {isLong && (
        <button type="button" class="button unfold" aria-expanded={!isFolded} onClick={() => setChoice(isFolded)}>
          {isFolded ? `Show all ${counted(text.length, "character")}` : "Show less"}
        </button>
      )}
    </>
  );
}

function headOf(text: string): string {
  const lineEnd = text.lastIndexOf("\n", FOLDED_CHARACTERS);
  return text.slice(0, lineEnd > FOLDED_CHARACTERS / 2 ? lineEnd : FOLDED_CHARACTERS);
}
