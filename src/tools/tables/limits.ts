import { ToolError } from '../errors.js';

const MB = 1024 * 1024;

export const LIMITS = {
  textBytes: 500 * MB,
  /** JSON is parsed whole, which takes several times its size in memory. JSON Lines are rewritten as a grid. */
  jsonBytes: 150 * MB,
  /** For each part of a workbook that is read, once unpacked. */
  workbookBytes: 300 * MB,
  workbookParts: 10_000,
  rows: 20_000_000,
  columns: 2_000,
  /** Rows times columns, which a sparse file can make far larger than its size suggests. */
  cells: 200_000_000,
  savedBytes: 200 * MB,
};

export function megabytes(bytes: number): string {
  return `${Math.ceil(bytes / MB)} MB`;
}

export function tooLarge(what: string, limit: number | string): ToolError {
  return new ToolError(`${what}, and the limit is ${limit.toLocaleString('en-US')}.`, {
    next: 'split the file, or export only the rows and columns that are needed',
  });
}
