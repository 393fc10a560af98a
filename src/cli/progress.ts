const REDRAW_MS = 200;
const ERASE_LINE = '\r\x1b[K';

/** A line on a terminal that tells how much has been read. Anywhere else it writes nothing. */
export class Progress {
  private bytes = 0;
  private drawnAt: number;
  private visible = false;

  /** `total` is 0 if it is not known. */
  constructor(
    private readonly stream: { isTTY?: boolean; write(text: string): unknown },
    private readonly total: number,
    private readonly now: () => number = Date.now,
  ) {
    this.drawnAt = now();
  }

  add(bytes: number): void {
    this.bytes += bytes;
    if (!this.stream.isTTY || this.now() - this.drawnAt < REDRAW_MS) return;
    this.drawnAt = this.now();
    this.visible = true;
    const share = this.total >= this.bytes ? ` (${Math.floor((100 * this.bytes) / this.total)}%)` : '';
    this.stream.write(`${ERASE_LINE}read ${(this.bytes / 1e6).toFixed(1)} MB${share}`);
  }

  /** Makes way for other output. */
  clear(): void {
    if (this.visible) this.stream.write(ERASE_LINE);
    this.visible = false;
  }
}
