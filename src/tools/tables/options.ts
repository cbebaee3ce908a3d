import type { MessagePort } from 'node:worker_threads';
import { z } from 'zod';

export const pathSchema = z.string().min(1).describe("A CSV, TSV, XLSX, JSON or JSON Lines file, or a result's handle");

/** Overrides for what the reader otherwise works out by itself. */
export const readOptionsSchema = z.strictObject({
  sheet: z
    .union([z.string(), z.number().int().min(1)])
    .optional()
    .describe('A sheet by name or number, or the key of a list in a JSON file. Default: the first'),
  encoding: z.string().optional().describe('Such as windows-1252. Detected by default'),
  separator: z.string().optional().describe('One character, or "tab". Detected by default'),
  headerRow: z.number().int().min(0).optional().describe('The row of column names, from 1; 0 for none'),
  lastRow: z.number().int().min(1).optional().describe('The last row of data'),
  skipRows: z.array(z.number().int().min(1)).optional().describe('Rows to leave out'),
  keepTotals: z.boolean().optional().describe('Treat rows of totals as data'),
  decimal: z.enum(['.', ',']).optional().describe('The decimal mark, when reported as ambiguous'),
  dateOrder: z.enum(['dmy', 'mdy', 'ymd']).optional().describe('When dates are reported as ambiguous'),
  textColumns: z.array(z.string()).optional().describe('Columns to keep as written'),
});
export type ReadOptions = z.output<typeof readOptionsSchema>;

export interface TableFile {
  /** The real path, already cleared by the workspace. */
  file: string;
  /** What messages call it. */
  label: string;
  options: ReadOptions;
  /** To threads that will scan parts of it. */
  helpers?: MessagePort[];
  /** Whether a thread has read it ahead. */
  kept?: boolean;
}
