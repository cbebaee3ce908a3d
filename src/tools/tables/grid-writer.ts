import { LIMITS, megabytes, tooLarge } from './limits.js';

export const GRID_SEPARATOR = 44;

/** Gathers rows of cells, already quoted where they are text, into the bytes of a grid. */
export class GridWriter {
  private readonly chunks: Buffer[] = [];
  private pending = '';
  private size = 0;

  constructor(private readonly label: string) {}

  add(cells: (string | undefined)[]): void {
    this.pending += `${cells.join(',')}\n`;
    if (this.pending.length > 65_536) this.flush();
  }

  /** `heading` goes before the rows. */
  bytes(heading = ''): Buffer {
    this.flush();
    return Buffer.concat([Buffer.from(heading), ...this.chunks]);
  }

  private flush(): void {
    this.size += this.pending.length;
    // One long text that many cells share makes a small workbook into a huge table.
    if (this.size > LIMITS.textBytes)
      throw tooLarge(`The cells of ${this.label} hold too much text`, megabytes(LIMITS.textBytes));
    this.chunks.push(Buffer.from(this.pending));
    this.pending = '';
  }
}
