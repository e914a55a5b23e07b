import { randomUUID } from "node:crypto";
import { closeSync, ftruncateSync, mkdirSync, openSync, readSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** The most bytes that one UTF-16 unit takes in UTF-8. */
export const MOST_BYTES_PER_UNIT = 3;
const scratch = Buffer.allocUnsafe(2 ** 21);

/** A growing file with a mark at the last checkpoint. What precedes the mark can be taken away as a file of its own. */
export class CheckpointFile {
  #file?: { path: string; descriptor: number };
  #size = 0;
  #mark = 0;

  constructor(
    private readonly directory: string,
    private readonly extension: string,
  ) {}

  get bytes(): number {
    return this.#size;
  }

  get markedBytes(): number {
    return this.#mark;
  }

  append(text: string): void {
    // Filling one buffer again and again takes a third of the time of making a new one.
    const fits = text.length * MOST_BYTES_PER_UNIT <= scratch.length;
    this.#appendBytes(fits ? scratch.subarray(0, scratch.write(text)) : Buffer.from(text));
  }

  #appendBytes(bytes: Uint8Array): void {
    if (!this.#file) {
      mkdirSync(this.directory, { recursive: true, mode: 0o700 });
      const path = join(this.directory, `${randomUUID()}${this.extension}`);
      this.#file = { path, descriptor: openSync(path, "ax+", 0o600) };
    }
    writeFileSync(this.#file.descriptor, bytes);
    this.#size += bytes.length;
  }

  mark(): void {
    this.#mark = this.#size;
  }

  /** Gives up what follows the mark, so that `take` needs no more room on the disk. */
  rewind(): void {
    this.#size = this.#mark;
  }

  /** The caller removes the file. What followed the mark stays here. */
  take(): string | undefined {
    const [file, size, mark] = [this.#file, this.#size, this.#mark];
    if (!file || mark === 0) return undefined;
    this.#file = undefined;
    this.#size = this.#mark = 0;
    try {
      for (let offset = mark; offset < size; ) {
        const length = readSync(file.descriptor, scratch, 0, scratch.length, offset);
        if (length === 0) throw new Error(`${file.path} was cut short`);
        this.#appendBytes(scratch.subarray(0, length));
        offset += length;
      }
      ftruncateSync(file.descriptor, mark);
    } catch (error) {
      rmSync(file.path, { force: true });
      throw error;
    } finally {
      closeSync(file.descriptor);
    }
    return file.path;
  }

  discard(): void {
    if (!this.#file) return;
    closeSync(this.#file.descriptor);
    rmSync(this.#file.path, { force: true });
    this.#file = undefined;
  }
}
