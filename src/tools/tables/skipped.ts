import { oneLine } from '../../core/text.js';

export type SkipReason =
  'title' | 'units' | 'blank' | 'repeated header' | 'note' | 'total' | 'footer' | 'another table' | 'asked';

export interface Skipped {
  reason: SkipReason;
  count: number;
  /** The first few, of `count`. */
  rows: number[];
  /** The first one's text. */
  example?: string;
}

/** The rows that are not data, by reason. */
export class SkipLog {
  private readonly groups = new Map<SkipReason, Skipped>();

  add(reason: SkipReason, row: number, cells?: string[]): void {
    let group = this.groups.get(reason);
    if (!group) {
      group = {
        reason,
        count: 0,
        rows: [],
        ...(cells && { example: oneLine(cells.filter(Boolean).join(' | '), 100) }),
      };
      this.groups.set(reason, group);
    }
    if (group.count++ < 10) group.rows.push(row);
  }

  list(): Skipped[] {
    return [...this.groups.values()].sort((a, b) => (a.rows[0] ?? 0) - (b.rows[0] ?? 0));
  }
}
