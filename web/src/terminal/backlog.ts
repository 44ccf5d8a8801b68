import type { Sink } from "./attachment";

export const SCROLLBACK_LINES = 5000;
export const MAX_ROWS = 200;
/** Beyond this the screen starts afresh, so that a page that cannot keep up stays usable. */
export const MAX_BACKLOG_BYTES = 4 * 1024 * 1024;
const PIECE_BYTES = 16 * 1024;

interface Piece {
  bytes: Uint8Array;
  replayed: boolean;
  lines: number;
  /** It has no escape sequence, nor the end of one, and so leaves no trace once it has scrolled away. */
  plain: boolean;
}

const FULL_RESET = new TextEncoder().encode("\x1bc");

/** Output that waits for the screen. Under a flood it passes over text that would scroll away unseen. */
export class Backlog implements Sink {
  private pieces: Piece[] = [];
  private bytes = 0;
  private lines = 0;
  private drawing = false;
  private afterPlain = false;

  /** `draw` calls `done` once it has taken the bytes in. */
  constructor(private readonly draw: (bytes: Uint8Array, replayed: boolean, done: () => void) => void) {}

  write(bytes: Uint8Array, replayed: boolean): void {
    if (this.bytes > MAX_BACKLOG_BYTES) this.reset();
    for (let at = 0; at < bytes.length; at += PIECE_BYTES) this.add(bytes.subarray(at, at + PIECE_BYTES), replayed);
    if (!this.drawing) this.drawNext();
  }

  reset(): void {
    this.pieces = [];
    this.bytes = this.lines = 0;
    this.add(FULL_RESET, true);
  }

  private add(bytes: Uint8Array, replayed: boolean): void {
    let lines = 0;
    let plain = true;
    for (const byte of bytes) {
      if (byte === 0x0a) lines++;
      else if (byte < 0x20 && byte !== 0x0d && byte !== 0x09) plain = false;
    }
    this.pieces.push({ bytes, replayed, lines, plain });
    this.bytes += bytes.length;
    this.lines += lines;
  }

  private drawNext(): void {
    this.drawing = false;
    for (let piece = this.pieces.shift(); piece; piece = this.pieces.shift()) {
      this.bytes -= piece.bytes.length;
      this.lines -= piece.lines;
      // The piece after an escape sequence may hold the rest of it.
      if (piece.plain && this.afterPlain && this.lines > SCROLLBACK_LINES + MAX_ROWS) continue;
      this.afterPlain = piece.plain;
      this.drawing = true;
      this.draw(piece.bytes, piece.replayed, () => this.drawNext());
      return;
    }
  }
}
