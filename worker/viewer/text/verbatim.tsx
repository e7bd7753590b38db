import type { VNode } from "preact";

/** A browser lays out some runs of text in quadratic time: 300,000 combining marks hold Chromium for minutes. */
export const PIECE_CHARACTERS = 12_000;

const LINE_CHARACTERS = 90;

/** Where the piece that begins at `start` ends: after a line if one ends late enough, and never within a character. */
export function pieceEnd(text: string, start: number): number {
  const limit = start + PIECE_CHARACTERS;
  if (limit >= text.length) return text.length;
  const lineEnd = text.slice(start, limit).lastIndexOf("\n");
  if (lineEnd > PIECE_CHARACTERS / 2) return start + lineEnd + 1;
  return /[\udc00-\udfff]/.test(text.charAt(limit)) ? limit - 1 : limit;
}

/** Text of any length exactly as it is, in pieces that the browser lays out only as they come into view. */
export function Verbatim({ text }: { text: string }): VNode {
  const pieces: string[] = [];
  for (let start = 0; start < text.length; start += pieces.at(-1)?.length ?? 0) {
    pieces.push(text.slice(start, pieceEnd(text, start)));
  }
  return (
    <div class="verbatim">
      {pieces.map((piece, index) => (
        <div key={index} style={{ containIntrinsicHeight: `auto ${linesIn(piece)}lh` }}>
          {piece}
        </div>
      ))}
    </div>
  );
}

function linesIn(piece: string): number {
  return piece.split("\n").reduce((lines, line) => lines + 1 + Math.floor(line.length / LINE_CHARACTERS), 0);
}
