/** More than the server keeps of a prompt or a response. */
const STRING_BYTES = 1024 * 1024;
/** A record that is still larger with its strings cut is given up. */
const RECORD_BYTES = 16 * 1024 * 1024;

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const GIVEN_UP = Buffer.from("too long");

/**
 * Copies JSON as it arrives, and leaves out the end of each very long string. A record that holds an image or a
 * command's endless output can then be parsed in bounded memory, with the prompt or the ids that stand beside it.
 */
export class JsonCopier {
  /** How many objects and lists are open. */
  depth = 0;
  #bytes = Buffer.allocUnsafe(64 * 1024);
  #length = 0;
  /** The bytes of the current string so far, or -1 outside a string. */
  #inString = -1;
  /** The bytes that an escape still needs, or -1 just after its backslash. */
  #escape = 0;
  #isCutting = false;

  push(byte: number): void {
    if (this.#inString < 0) {
      if (byte === QUOTE) this.#inString = 0;
      else if (byte === 0x7b || byte === 0x5b) this.depth++;
      else if (byte === 0x7d || byte === 0x5d) this.depth--;
    } else if (this.#escape !== 0) this.#escape = this.#escape > 0 ? this.#escape - 1 : byte === 0x75 ? 4 : 0;
    else if (byte === QUOTE) {
      this.#inString = -1;
      this.#isCutting = false;
    } else {
      // The cut falls between characters: not inside an escape, nor before a UTF-8 continuation byte.
      if (!this.#isCutting && ++this.#inString > STRING_BYTES) this.#isCutting = (byte & 0xc0) !== 0x80;
      if (byte === BACKSLASH) this.#escape = -1;
    }
    if (this.#isCutting || this.#length === RECORD_BYTES) return;
    if (this.#length === this.#bytes.length) this.#bytes = Buffer.concat([this.#bytes], this.#length * 4);
    this.#bytes[this.#length++] = byte;
  }

  pushAll(bytes: Buffer): this {
    const isAllCut = this.#isCutting && this.#escape === 0 && !bytes.includes(QUOTE) && !bytes.includes(BACKSLASH);
    if (!isAllCut) for (let index = 0; index < bytes.length; index++) this.push(bytes[index] ?? 0);
    return this;
  }

  /** What was copied since the last call. It is valid until the next byte is pushed. */
  take(): Buffer {
    const copied = this.#length === RECORD_BYTES ? GIVEN_UP : this.#bytes.subarray(0, this.#length);
    this.#length = 0;
    return copied;
  }
}
