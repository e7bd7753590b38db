import { isUtf8 } from "node:buffer";
import { LIMITS } from "../../../schema/limits.ts";

/** `number` counts from 1, blank lines included, as an editor does. */
export type Line = { number: number; text: string };

export class BadLine extends Error {
  readonly number: number;

  constructor(number: number, cause: string) {
    super(cause);
    this.number = number;
  }
}

/** The lines of a UTF-8 or UTF-16 text that are not blank, with no more than one in memory. */
export async function* readLines(chunks: AsyncIterable<Buffer>): AsyncGenerator<Line> {
  let number = 1;
  // Bytes are held one to a character until their line is whole, so that damaged ones can be given a line number.
  let pending = "";
  let endedOnReturn = false;
  for await (const chunk of asUtf8(chunks)) {
    if (chunk.length === 0) continue;
    const bytes = chunk.toString("latin1", endedOnReturn && chunk[0] === 0x0a ? 1 : 0);
    endedOnReturn = bytes.endsWith("\r");
    for (const [index, piece] of bytes.split(/\r\n?|\n/).entries()) {
      if (index > 0) {
        yield* decodeLine(number++, pending);
        pending = "";
      }
      pending += piece;
      if (pending.length > LIMITS.loneLineBytes) {
        throw new BadLine(number, `It is longer than ${LIMITS.loneLineBytes} bytes. Put one exchange on each line.`);
      }
    }
  }
  yield* decodeLine(number, pending);
}

function* decodeLine(number: number, binary: string): Generator<Line> {
  const bytes = Buffer.from(binary, "latin1");
  if (!isUtf8(bytes))
    throw new BadLine(number, "It is not UTF-8 or UTF-16 text. Unpack the file, or save it as UTF-8.");
  // Trimming also takes off byte order marks, which files joined together have in their middle.
  const text = bytes.toString().trim();
  if (text !== "") yield { number, text };
}

async function* asUtf8(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let head: Buffer | null = Buffer.alloc(0);
  let decoder: InstanceType<typeof TextDecoder> | null = null;
  for await (let chunk of chunks) {
    if (head) {
      head = Buffer.concat([head, chunk]);
      if (head.length < 2) continue;
      decoder = utf16Decoder(head);
      [chunk, head] = [head, null];
    }
    yield decoder ? Buffer.from(decoder.decode(chunk, { stream: true })) : chunk;
  }
  yield head ?? Buffer.from(decoder?.decode() ?? "");
}

/** UTF-16 shows by its byte order mark, or by a zero byte in the first character, since JSON starts with ASCII. */
function utf16Decoder([first, second]: Buffer): InstanceType<typeof TextDecoder> | null {
  if ((first === 0xff && second === 0xfe) || second === 0) return new TextDecoder("utf-16le");
  if ((first === 0xfe && second === 0xff) || first === 0) return new TextDecoder("utf-16be");
  return null;
}
