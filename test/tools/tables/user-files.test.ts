import { execFile } from 'node:child_process';
import { copyFileSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { describe, expect, it } from 'vitest';
import { readRecords } from '../../../src/tools/tables/records.js';
import { call, root } from './support.js';

const folder = fileURLToPath(new URL('../../../../shared/user-files/', import.meta.url));
const main = fileURLToPath(new URL('../../../dist/cli/main.js', import.meta.url));
if (!existsSync(folder)) console.warn('Skipping the real files: ../shared/user-files is absent.');

const cases = (existsSync(folder) ? readdirSync(folder) : [])
  .filter((name) => name.endsWith('.expect.json'))
  .flatMap((name) => {
    const expected = JSON.parse(readFileSync(join(folder, name), 'utf8'));
    const sheets = Object.entries<any>(expected.sheets ?? { '': expected }).filter(([, table]) => table.columns);
    return sheets.map(([sheet, table]) => ({ name: name.replace('.expect.json', ''), sheet, table }));
  });

async function errandTool(name: string, args: object) {
  const { stdout } = await promisify(execFile)(process.execPath, [main, 'tool', name, JSON.stringify(args), '--json'], {
    cwd: root,
  });
  return JSON.parse(stdout).result;
}

// A process for every call is slow, so only CI goes through the command line.
const run = process.env.CI ? errandTool : call;

describe.skipIf(cases.length === 0)('real files', () => {
  it.each(cases)('reads $name $sheet as expected', async ({ name, sheet, table }) => {
    const args = { path: `data/${name}`, ...(sheet && { sheet }) };
    copyFileSync(join(folder, name), join(root, args.path));
    const found = await run('read_table', args);
    expect(found.rowCount).toBe(table.rowCount);
    expect(found.headerRow).toBe(table.headerRow);
    expect(found.separator).toBe(table.delimiter);
    expect(found.skipped?.find((group: any) => group.reason === 'footer')?.count ?? 0).toBe(table.footerRows ?? 0);
    const names = table.columns.map((column: string, at: number) =>
      table.columns.indexOf(column) < at ? `${column}_2` : column || `column_${at + 1}`,
    );
    expect(found.columns).toEqual(names);

    if (!sheet) {
      const records = [];
      for await (const record of readRecords(join(root, args.path))) records.push(record);
      const texts = (row: object) => Object.values(row).map((cell) => String(cell).trim());
      expect([records[0]!, records.at(-1)!].map(texts)).toEqual([table.firstRow, table.lastRow].map(texts));
      if (table.records) expect(records).toEqual(table.records);
    }

    const zscore = await run('detect_anomalies', args);
    const iqr = await run('detect_anomalies', { ...args, method: 'iqr' });
    expect([...new Set(zscore.columns.map((column: any) => column.name.replace(/_2$/, '')))]).toEqual(
      Object.keys(table.numeric),
    );
    for (const [column, { count, missing, mean, stdev, q1, q3, zOutliers, iqrOutliers }] of Object.entries<any>(
      table.numeric,
    )) {
      // Of columns with one name, the expectations hold the last.
      const named = (report: any) =>
        report.columns.find((each: any) => each.name === names[table.columns.lastIndexOf(column)]);
      const near = (value: number) => expect.closeTo(value, 10 - Math.ceil(Math.log10(Math.abs(value) + 1)));
      expect(named(zscore)).toMatchObject({
        count,
        missing,
        mean: near(mean),
        stdev: near(stdev),
        outlierCount: zOutliers,
      });
      expect(named(iqr)).toMatchObject({ q1: near(q1), q3: near(q3), outlierCount: iqrOutliers });
    }
  });
});
