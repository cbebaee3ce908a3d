import { z } from 'zod';
import { defineTool, type ToolDefinition } from '../definition.js';
import { ToolError } from '../errors.js';
import { save } from '../files/change.js';
import { offThread } from '../off-thread.js';
import type { findAnomalies } from './anomalies.js';
import { outputFile, TABLE_TIMEOUT, tableFile } from './calls.js';
import type { describeTable } from './describe.js';
import { onTable } from './on-table.js';
import { pathSchema, readOptionsSchema, type TableFile } from './options.js';
import type { runQuery } from './query.js';

const shared = { effect: 'read', timeout: TABLE_TIMEOUT, handles: ['path'] } satisfies Partial<ToolDefinition>;

const readTable = defineTool({
  ...shared,
  name: 'read_table',
  description:
    'Show what a table holds: its column names and types, its row count, its first rows, and any title, total or footer rows that were left out. The layout is detected. For sums, counts and filters use query_table.',
  input: z.strictObject({
    path: pathSchema,
    limit: z.number().int().min(0).max(100).default(10).describe('Rows to preview'),
    offset: z.number().int().min(0).default(0).describe('Data rows to pass over first'),
    ...readOptionsSchema.shape,
  }),
  async run(args, context) {
    const source = await tableFile(args, context);
    return onTable<typeof describeTable>(
      new URL('./describe.js', import.meta.url),
      'describeTable',
      [source, args.offset, args.limit],
      context.signal,
    );
  },
});

const queryTable = defineTool({
  ...shared,
  name: 'query_table',
  description:
    'Run one SQLite SELECT on table files to filter, group, aggregate, sort, join or de-duplicate; never add figures up yourself. The file in `path` is the table `data`. Put column names in double quotes. Dates are ISO text, empty cells are NULL, and rowid is the row number. Sums are exact, / never truncates (use floor), and median and stdev exist.',
  input: z.strictObject({
    path: pathSchema.optional(),
    sql: z
      .string()
      .min(1)
      .max(50_000)
      .describe(
        'Such as: SELECT "kind", count(*) AS n, round(100 * count(*) / sum(count(*)) OVER (), 1) AS percent FROM data GROUP BY 1',
      ),
    tables: z
      .array(
        z.strictObject({
          name: z.string().regex(/^[A-Za-z_]\w*$/),
          path: z.string().min(1),
          ...readOptionsSchema.shape,
        }),
      )
      .max(16)
      .optional()
      .describe('More tables to join, each with its name in the SQL'),
    saveAs: z.string().min(1).optional().describe('Save every row as this CSV file in the output folder'),
    limit: z.number().int().min(0).max(10_000).optional().describe('Rows to return. Default: up to 100'),
    ...readOptionsSchema.shape,
  }),
  handles: ['path', 'tables'],
  effect: 'idempotent',
  effectOf: ({ saveAs }) => (saveAs === undefined ? 'read' : 'idempotent'),
  approval: false,
  async run({ path, tables: others = [], sql, saveAs, limit, ...options }, context) {
    const wanted = [...(path === undefined ? [] : [{ ...options, name: 'data', path }]), ...others];
    if (wanted.length === 0) throw new ToolError('There is no table to query.', { next: 'give path, or tables' });
    if (new Set(wanted.map(({ name }) => name.toLowerCase())).size < wanted.length) {
      throw new ToolError('Two tables have the same name.', { cause: 'the file in path is already the table data' });
    }
    const tables: [string, TableFile][] = [];
    for (const table of wanted) tables.push([table.name, await tableFile(table, context)]);
    const target = saveAs && (await outputFile(saveAs, '.csv', context));
    const request = { sql, tables: Object.fromEntries(tables), limit, save: Boolean(target) };
    // Always in a thread: a short query on a small file can still run for ever.
    const { result, csv } = await offThread<typeof runQuery>(
      new URL('./query.js', import.meta.url),
      'runQuery',
      [request],
      context.signal,
    );
    if (!target || !csv) return result;
    const saved = context.files.display(target);
    await save(saved, target, Buffer.from(csv.buffer, csv.byteOffset, csv.length));
    return { saved, ...result };
  },
});

const detectAnomalies = defineTool({
  ...shared,
  name: 'detect_anomalies',
  description:
    "Find outliers in a table's number columns. Gives each column's statistics, its outlier count, and its furthest outliers with their row number, value, and date or label. Columns that cannot be checked are listed with the reason.",
  input: z.strictObject({
    path: pathSchema,
    method: z
      .enum(['zscore', 'iqr'])
      .default('zscore')
      .describe(
        'zscore: deviations from the mean. iqr: interquartile ranges beyond the quartiles, better for skewed or few values',
      ),
    threshold: z.number().positive().optional().describe('Default: 2 for zscore, 1.5 for iqr'),
    columns: z.array(z.string()).optional().describe('Default: all number columns'),
    from: z.string().optional().describe('Use only rows from this date on, such as 2024-03-01'),
    to: z.string().optional().describe('Use only rows up to and including this date'),
    dateColumn: z.string().optional().describe('Default: the first column of dates'),
    limit: z
      .number()
      .int()
      .min(0)
      .max(10_000)
      .optional()
      .describe('Outliers to list for each column. Default: up to 25'),
    ...readOptionsSchema.shape,
  }),
  async run(args, context) {
    const source = await tableFile(args, context);
    return onTable<typeof findAnomalies>(
      new URL('./anomalies.js', import.meta.url),
      'findAnomalies',
      [source, args],
      context.signal,
    );
  },
});

export const tableTools: ToolDefinition[] = [readTable, queryTable, detectAnomalies];
