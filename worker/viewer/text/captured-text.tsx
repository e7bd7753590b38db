import type { VNode } from "preact";
import { useMemo, useRef, useState } from "preact/hooks";
import { counted } from "../ui/format.ts";
import { useUnfolded } from "../ui/unfolded.ts";
import { useOnScreen } from "../ui/use-on-screen.ts";
import { AsTyped, Markdown } from "./markdown.tsx";
import { PIECE_CHARACTERS, pieceEnd, Verbatim } from "./verbatim.tsx";

/** A longer text is shown without formatting, which would hold up the page. */
const FORMATTED_CHARACTERS = 100_000;
/** A shorter text costs less to format than to put off. */
const CHEAP_CHARACTERS = 300;

const FORMS = { markdown: Markdown, typed: AsTyped, source: Verbatim };

export type TextForm = keyof typeof FORMS;

type Props = {
  text: string;
  /** By which it stays unfolded after a reload. */
  name: string;
  form: TextForm;
  startsUnfolded?: boolean;
  /** It starts far from the view, so it stays plain until the reader comes near. */
  isDistant?: boolean;
};

/** A prompt or response can be 768 KiB, so a long one shows only its first piece until the reader asks for the rest. */
export function CapturedText({ text, name, form, startsUnfolded = false, isDistant = false }: Props): VNode {
  const [choice, setChoice] = useUnfolded(name);
  const [isNear, setNear] = useState(false);
  const box = useRef<HTMLDivElement>(null);
  useOnScreen(box, () => setNear(true));
  const isLong = text.length > PIECE_CHARACTERS;
  const isFolded = isLong && !(choice ?? startsUnfolded);
  const isDue = isNear || !isDistant || text.length < CHEAP_CHARACTERS;
  const content = useMemo(() => {
    const shown = isFolded ? text.slice(0, pieceEnd(text, 0)) : text;
    const Form = isDue && canFormat(shown) ? FORMS[form] : Verbatim;
    return <Form text={shown} />;
  }, [text, form, isFolded, isDue]);

  function toggle(): void {
    if (!isFolded) box.current?.scrollIntoView({ block: "start" });
    setChoice(isFolded);
  }

  return (
    <>
      <div
        ref={box}
        class={isFolded ? "captured is-folded" : "captured"}
        data-unfolded={isLong && !isFolded ? name : undefined}
      >
        {content}
      </div>
      {isLong && (
        <button type="button" class="button unfold" aria-expanded={!isFolded} onClick={toggle}>
          {isFolded ? `Show all ${counted(text.length, "character")}` : "Show less"}
        </button>
      )}
    </>
  );
}

function canFormat(text: string): boolean {
  return text.length <= FORMATTED_CHARACTERS && text.split("\n").every((line) => line.length <= PIECE_CHARACTERS);
}
