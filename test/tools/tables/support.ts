import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { crc32, deflateRawSync } from 'node:zlib';
import { afterAll } from 'vitest';
import { chartTool } from '../../../src/tools/chart/index.js';
import { tableTools } from '../../../src/tools/tables/index.js';
import { createWorkspace } from '../../../src/tools/workspace.js';

export const root = realpathSync(mkdtempSync(join(tmpdir(), 'errand-tables-')));
export const outputDir = join(root, 'output', 'run');
mkdirSync(join(root, 'data'));
afterAll(() => rmSync(root, { recursive: true, force: true }));

let files = 0;

/** Saves a file where the tools may read it, and gives its path. */
export function file(content: string | Buffer, extension = '.csv') {
  const path = `data/${++files}${extension}`;
  writeFileSync(join(root, path), content);
  return path;
}

export async function call(name: string, args: object, signal = new AbortController().signal): Promise<any> {
  const tool: any = [...tableTools, chartTool].find((each) => each.name === name);
  const allow = { read: ['data'], write: ['reports'], hosts: [], commands: [], databases: [] };
  const output: any = { dir: outputDir, pull: async () => {} };
  return tool.run(tool.input.parse(args), {
    signal,
    files: createWorkspace({ root, allow, output, blobs: {} as any }),
  });
}

export const read = (content: string | Buffer, options = {}, extension = '.csv') =>
  call('read_table', { path: file(content, extension), limit: 100, ...options });

/** A zip archive. `claimed` overrides the unpacked size that an entry states. */
export function zip(entries: Record<string, string>, claimed: Record<string, number> = {}) {
  const bodies: Buffer[] = [];
  const directory: Buffer[] = [];
  const numbers = (...fields: [number, number][]) =>
    Buffer.concat(
      fields.map(([value, size]) => {
        const bytes = Buffer.alloc(size);
        bytes.writeUIntLE(value, 0, size);
        return bytes;
      }),
    );
  let offset = 0;
  for (const [name, text] of Object.entries(entries)) {
    const data = deflateRawSync(text);
    const size = claimed[name] ?? Buffer.byteLength(text);
    const facts = numbers(
      [20, 2],
      [0, 2],
      [8, 2],
      [0, 4],
      [crc32(text), 4],
      [data.length, 4],
      [size, 4],
      [name.length, 4],
    );
    const body = Buffer.concat([numbers([0x04034b50, 4]), facts, Buffer.from(name), data]);
    directory.push(numbers([0x02014b50, 4], [20, 2]), facts, numbers([0, 6], [0, 4], [offset, 4]), Buffer.from(name));
    bodies.push(body);
    offset += body.length;
  }
  const listing = Buffer.concat(directory);
  const end = numbers(
    [0x06054b50, 4],
    [0, 4],
    [bodies.length, 2],
    [bodies.length, 2],
    [listing.length, 4],
    [offset, 4],
    [0, 2],
  );
  return Buffer.concat([...bodies, listing, end]);
}

/** A workbook from rows of `<row>` markup. Style 1 is a date, 2 a date and time, 3 a time, and 4 a code of five digits. */
export function workbook(sheets: Record<string, string>, { properties = '', strings = '', claimed = {} } = {}) {
  const names = Object.keys(sheets);
  return zip(
    {
      'xl/workbook.xml': `<workbook>${properties}<sheets>${names.map((name, at) => `<sheet name="${name}" r:id="r${at}"/>`).join('')}</sheets></workbook>`,
      'xl/_rels/workbook.xml.rels': `<Relationships>${names.map((_, at) => `<Relationship Id="r${at}" Target="worksheets/${at}.xml"/>`).join('')}</Relationships>`,
      'xl/sharedStrings.xml': `<sst>${strings}</sst>`,
      'xl/styles.xml': `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="00000"/></numFmts><cellXfs>${[0, 14, 22, 20, 164].map((id) => `<xf numFmtId="${id}"/>`).join('')}</cellXfs></styleSheet>`,
      ...Object.fromEntries(
        names.map((name, at) => [
          `xl/worksheets/${at}.xml`,
          `<worksheet><sheetData>${sheets[name]}</sheetData></worksheet>`,
        ]),
      ),
    },
    claimed,
  );
}

/** A cell is text, a number, `[number, style]`, or markup. */
export function sheetRows(...rows: (string | number | [number, number])[][]) {
  const cell = (value: string | number | [number, number]) => {
    if (typeof value === 'string')
      return value.startsWith('<c') ? value : `<c t="inlineStr"><is><t>${value}</t></is></c>`;
    const [number, style = 0] = [value].flat();
    return `<c s="${style}"><v>${number}</v></c>`;
  };
  return rows.map((cells) => `<row>${cells.map(cell).join('')}</row>`).join('');
}
