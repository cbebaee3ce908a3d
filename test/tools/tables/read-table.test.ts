import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import iconv from 'iconv-lite';
import { describe, expect, it } from 'vitest';
import { csvLine } from '../../../src/tools/tables/csv.js';
import { readRecords } from '../../../src/tools/tables/records.js';
import { call, file, read, root, sheetRows, workbook, zip } from './support.js';

const HEADER = 'date,payee,amount\n';
const ROWS = '2024-01-05,Bäckerei Müller,1234.5\n2024-01-13,Café Zoë,-87.25\n2024-02-20,Acme,40\n';
const CLEAN = [
  { date: '2024-01-05', payee: 'Bäckerei Müller', amount: 1234.5 },
  { date: '2024-01-13', payee: 'Café Zoë', amount: -87.25 },
  { date: '2024-02-20', payee: 'Acme', amount: 40 },
];
const amounts = (...cells: string[]) =>
  HEADER + CLEAN.map(({ date, payee }, at) => `${date},${payee},"${cells[at]}"\n`).join('');
const dates = (...cells: string[]) =>
  HEADER + CLEAN.map(({ payee, amount }, at) => `"${cells[at]}",${payee},${amount}\n`).join('');
const column = async (content: string, name: string, options = {}) =>
  (await read(content, options)).preview.map((row: any) => row[name]);

describe('files as people save them', () => {
  it.each(
    Object.entries({
      'a German export': iconv.encode(
        'date;payee;amount\r\n05.01.2024;Bäckerei Müller;1.234,50 €\r\n13.01.2024;Café Zoë;-87,25 €\r\n20.02.2024;Acme;40,00 €\r\n',
        'cp1252',
      ),
      "Excel's Unicode text": iconv.encode((HEADER + ROWS).replaceAll(',', '\t'), 'utf-16le', { addBOM: true }),
      'a sep= line': `\ufeffsep=|\n${(HEADER + ROWS).replaceAll(',', '|')}`,
      'carriage returns alone': (HEADER + ROWS).replaceAll('\n', '\r'),
      'padding and blank rows': (HEADER + ROWS).replaceAll(',', ' ,  ').replaceAll('\n', '\n,,\n\n'),
      'a preamble of account details': `Statement, March\nAccount:,12345678\nHolder,A Ltd\nFrom,2024-01-01\nBalance,100.50\n\n${HEADER}${ROWS}`,
      'a summary table above': `Description,,Summary\nBeginning balance,,"1,000.00"\nTotal credits,,"1,274.50"\n\n${HEADER}${ROWS}`,
      'balances below': `${HEADER}${ROWS}Closing balance,,1187.25\n\nGenerated on 2024-03-01\nPage 1 of 1,,\n`,
      'a totals row': `${HEADER}${ROWS},Total,1187.25\n`,
      'a totals row with no label': `${HEADER}${ROWS},,1187.25\n`,
      subtotals: `${HEADER}${ROWS.replace('2024-02', 'January total,,1147.25\n2024-02')}February total,,40\nGrand Total,,1187.25\n`,
      'a header on every page': HEADER + ROWS.replace('2024-02', `Page 2\n${HEADER}2024-02`),
      'a row of units': `${HEADER},,EUR\n${ROWS}`,
      'comment lines': `# exported, by hand\n${HEADER}${ROWS.replace('2024-02', '# checked\n2024-02')}`,
      'a second table below': `${HEADER}${ROWS}\ncurrency,rate\nUSD,1.1\nGBP,0.8\n`,
      'empty columns on the left': (HEADER + ROWS).replace(/^(?=.)/gm, ',,'),
      'accounting negatives': amounts('$1,234.50', '($87.25)', '$ 40'),
      'trailing signs': amounts("1'234.50", '87.25-', '+40'),
      'credits and debits': amounts('1 234,50 CR', '87,25 DR', '40,00 CR'),
      exponents: amounts('1.2345E+03', '−87.25', '4e1'),
      'month-first dates': dates('1/5/2024', '1/13/2024', '2/20/2024'),
      'month names': dates('Jan 5, 2024', '13-Jan-24', '20 February 2024'),
      'day numbers': dates('45296', '45304', '45342'),
      'dates without marks': dates('20240105', '20240113', '20240220'),
      'whole lines in quotes': (HEADER + ROWS).replace(/^.+$/gm, '"$&"'),
      'a rule under the header': `${HEADER}---,---,---:\n${ROWS}`.replaceAll(',', ' | '),
      JSON: JSON.stringify(CLEAN),
      'fenced JSON Lines': `\`\`\`json\n${CLEAN.map((row) => JSON.stringify(row)).join('\n')}\n\`\`\`\n`,
      "an API's reply": JSON.stringify({ page: 1, result: { items: CLEAN } }),
      'columns and rows': JSON.stringify({ columns: Object.keys(CLEAN[0]!), rows: CLEAN.map(Object.values) }),
      'lists by column': JSON.stringify(
        Object.fromEntries(['date', 'payee', 'amount'].map((key) => [key, CLEAN.map((row: any) => row[key])])),
      ),
      'a stored download': JSON.stringify({ status: 200, body: HEADER + ROWS }),
      'a workbook with a cover': workbook({
        About: sheetRows(['Our payments']),
        Data: sheetRows(
          ['Payments'],
          [],
          ['date', 'payee', 'amount'],
          [[45296, 1], 'Bäckerei Müller', 1234.5],
          [[45304, 1], 'Café Zoë', '-87.25'],
          [[45342, 1], 'Acme', 40],
          ['Total', '', 1187.25],
        ),
      }),
    }),
  )('reads %s like a clean file', async (_, content) => {
    expect(await read(content, {}, '.txt')).toMatchObject({
      columns: ['date', 'payee', 'amount'],
      rowCount: 3,
      preview: CLEAN,
    });
  });

  it('says which rows it left out', async () => {
    const { skipped, headerRow } = await read(`Payments\n\n${HEADER}${ROWS}Total,,1187.25\nSource: the bank\n`);
    expect(headerRow).toBe(3);
    expect(skipped.map(({ reason, rows }: any) => [reason, rows])).toEqual([
      ['title', [1]],
      ['blank', [2]],
      ['total', [7]],
      ['footer', [8]],
    ]);
  });

  it.each(
    Object.entries({
      'a company called Total': 'name,country,sales\nShell,UK,5\nTotal,FR,7\nEni,IT,3\nTotal Wine,US,4\n',
      'a last record with empty cells': 'name,city,age\nAda,Oslo,30\nBo,Rome,41\nCy,Bern,22\nDi,,\n',
      'a last record with a word for its number': 'name,score\nAda,3\nBo,4\nCy,5\nDi,absent\n',
      'a first record with a word for its number': 'name,score\nAda,pending\nBo,4\nCy,5\nDi,6\n',
      'pending payments': `${HEADER}${ROWS}Pending,Acme,12\n`,
      'a last figure that happens to be the sum': 'name,n\na,1\nb,2\nc,3\nd,6\n',
      'rows that stop short': 'a,b,c\n1,2,3\n4,5\n6,7,8\n9\n',
      'sentences with commas':
        'ticket\nIt broke, again\nWhere is my order?\nPlease call me back today\nNote: the box was open\n',
      'unlabelled tickets':
        'text,label\nThe app crashes on start,bug\nI want my money back,billing\nHow do I log in here,\nError: it says that my card was declined,\n',
    }),
  )('keeps %s', async (_, content) => {
    expect(await read(content)).toMatchObject({ headerRow: 1, rowCount: 4 });
  });

  it('names columns that have no name, or the same one', async () => {
    expect((await read('a, A ,,"two\nlines",a_2,__proto__\n1,2,3,4,5,6\n')).columns).toEqual([
      'a',
      'A_3',
      'column_3',
      'two lines',
      'a_2',
      '__proto__',
    ]);
    expect(await read(ROWS)).toMatchObject({
      columns: ['column_1', 'column_2', 'column_3'],
      rowCount: 3,
      headerRow: 0,
    });
    expect((await read('country,2022,2023\nPeru,5,6\nChad,7,9\n')).columns).toEqual(['country', '2022', '2023']);
  });

  it('tells a first row of words from names, or says that it cannot', async () => {
    expect(await read('SKU-101,Bolt\nSKU-102,Nut\nSKU-250,Washer\n')).toMatchObject({ headerRow: 0, rowCount: 3 });
    for (const content of ['Ada,Oslo\nBo,Rome\nCy,Bern\n', 'My order is late\nThe app will not start\nThanks\n']) {
      expect((await read(content)).notes).toEqual([expect.stringMatching(/^Row 1 was taken as .* headerRow: 0/)]);
      expect(await read(content, { headerRow: 0 })).toMatchObject({ rowCount: 3 });
      expect((await read(content, { headerRow: 1 })).notes).toBeUndefined();
    }
    for (const names of ['Name,Town', 'who,where', 'WHO,WHERE']) {
      const { columns, notes } = await read(`${names}\nBo,Rome\nCy,Bern\n`);
      expect([columns.join(), notes]).toEqual([names, undefined]);
    }
  });

  it('reads long JSON Lines like the same list, and names a broken line', async () => {
    const lines = Array.from(
      { length: 9000 },
      (_, n) => `{"n":${n},"who":"Zoë"${n === 8999 ? ',"id":12345678901234567890' : ''}}`,
    );
    const list = await read(`[${lines.join('\n,')}]`, { offset: 8990 }, '.json');
    expect(list.preview.at(-1)).toEqual({ n: 8999, who: 'Zoë', id: '12345678901234567890' });
    for (const end of ['\n', '\r\n', '\r']) {
      expect(await read(end + lines.join(end), { offset: 8990 }, '.jsonl')).toEqual(list);
      await expect(read([...lines, '', '{"n":'].join(end), {}, '.jsonl')).rejects.toThrow('Line 9002 of');
    }
  });

  it('joins merged headings to the names that repeat under them', async () => {
    const { columns } = await read('Region,Sales,,Cost,\n,Q1,Q2,Q1,Q2\nNorth,5,2,3,4\nSouth,5,6,7,8\nEast,1,6,7,9\n');
    expect(columns).toEqual(['Region', 'Sales Q1', 'Sales Q2', 'Cost Q1', 'Cost Q2']);
  });

  it('splits at spaces only where figures line up', async () => {
    expect((await read('t   volts\n1   2.5\n10  3\n')).preview[1]).toEqual({ t: 10, volts: 3 });
    expect((await read('full name\nAda Byron\nRoom 12\n')).columns).toEqual(['full name']);
  });

  it('keeps totals when asked to', async () => {
    expect((await read(`${HEADER}${ROWS}Total,,1187.25\n`, { keepTotals: true })).rowCount).toBe(4);
  });

  it('takes marks as thousands when a long column never shows a fraction', async () => {
    expect((await read(`a;b\n883;1.500\n${'7.738;2.500\n'.repeat(10)}`)).preview[1]).toEqual({ a: 7738, b: 2500 });
    expect((await read('a;b\n1;x\n2,125;y\n3,375;z\n4,625;w\n')).types.a).toBe('text');
  });

  it('keeps codes as text', async () => {
    const { preview } = await read(
      'zip,card,phone,guarded\n01234,4111111111111111111,+4915112345678,="007"\n90210,1,2,="8"\n',
    );
    expect(preview[0]).toEqual({ zip: '01234', card: '4111111111111111111', phone: '+4915112345678', guarded: '007' });
    expect(preview[1].zip).toBe('90210');
    expect(await column('[{"id": 9007199254740993}]', 'id')).toEqual(['9007199254740993']);
  });

  it('reads percentages and missing markers, and reports words among numbers', async () => {
    const found = await read('n,share\n1,12.5%\n2,N/A\n3,-\n4,3 %\n5,broken\n6,1%\n');
    expect(found.preview.map((row: any) => row.share)).toEqual([12.5, null, null, 3, 'broken', 1]);
    expect(found).toMatchObject({ units: { share: '%' }, notes: [expect.stringContaining('"broken" in row 6')] });
  });

  it('settles 1.234 by the rest of the column or the file', async () => {
    expect(await column('a;b\n1.234;x\n5,5;y\n', 'a')).toEqual([1234, 5.5]);
    expect(await column('a;b\n1.234;2,5\n5.678;1\n', 'a')).toEqual([1234, 5678]);
    expect(await column('a,b\n1.234,x\n5.678,y\n', 'a')).toEqual([1.234, 5.678]);
    expect(await column('price\n1,5\n2,25\n3\n', 'price')).toEqual([1.5, 2.25, 3]);
  });

  it.each([
    ['a;b\n1,234;x\n5,678;y\n', /1,234 in row 2 is ambiguous.*decimal/, { decimal: ',' }, 1.234],
    [
      'a,b\n01/02/2024,x\n03/04/2024,y\n',
      /01\/02\/2024 in row 2 is ambiguous.*dateOrder/,
      { dateOrder: 'dmy' },
      '2024-02-01',
    ],
    ['a,b\n$5,x\n€6,y\n', /mixes \$ and €/, { textColumns: ['a'] }, '$5'],
  ])('names what is ambiguous in %j', async (content, message, options, first) => {
    expect(await read(content)).toMatchObject({ types: { a: 'text' }, notes: [expect.stringMatching(message)] });
    expect((await column(content, 'a', options))[0]).toBe(first);
  });

  it('stops at a row whose cells may have shifted', async () => {
    const content = `${HEADER}${ROWS}2024-03-01,Acme,1,234.50\n${ROWS}`;
    await expect(read(content)).rejects.toThrow(/Row 5 has 4 cells.*skipRows: \[5\]/s);
    expect((await read(content, { skipRows: [5] })).rowCount).toBe(6);
    expect((await column(`${HEADER}${ROWS}2024-03-01,Acme,5,check this\n`, 'column_4')).at(-1)).toBe('check this');
  });

  it('takes stray and backslashed quotes as text', async () => {
    expect(await column('a,n\n5" disk,1\n"Big" box,2\n"say \\"hi\\", then",3\n', 'a')).toEqual([
      '5" disk',
      '"Big" box',
      'say "hi", then',
    ]);
  });

  it('follows the given separator, encoding and header row', async () => {
    const content = iconv.encode('a b\nимя счёт\nОля 5\n', 'cp866');
    expect((await read(content, { separator: ' ', encoding: 'cp866', headerRow: 2 })).preview).toEqual([
      { имя: 'Оля', счёт: 5 },
    ]);
  });

  it('bounds the preview and says so', async () => {
    const found = await read(`id,text\n${`1,${'long '.repeat(500)}\n`.repeat(200)}`);
    expect(JSON.stringify(found).length).toBeLessThan(10_000);
    expect(found.previewCut).toMatch(/of 200 rows are shown.*Long texts/);
  });
});

describe('workbooks', () => {
  it('reads cells as their formats mean them', async () => {
    const rows = sheetRows(
      ['when', 'time', 'zip', 'rate', 'name'],
      [[43834.5, 2], [0.75, 3], [1234, 4], 1.234, '<c t="s"><v>0</v></c>'],
    );
    const strings = '<si><r><t>R&amp;</t></r><r><t>D</t></r><rPh><t>guide</t></rPh></si>';
    const { preview } = await read(
      workbook({ A: rows }, { properties: '<workbookPr date1904="1"/>', strings }),
      {},
      '.xlsx',
    );
    expect(preview).toEqual([
      { when: '2024-01-05 12:00:00', time: '18:00:00', zip: '01234', rate: 1.234, name: 'R&D' },
    ]);
  });

  it('finds a sheet by name, and reports formulas with no result', async () => {
    const book = workbook({ A: sheetRows(['a'], [1]), B: sheetRows(['b', 'c'], [2, '<c r="B2"><f>A2*2</f></c>']) });
    expect(await read(book, { sheet: 'b' }, '.xlsx')).toMatchObject({
      sheet: 'B',
      sheets: ['A', 'B'],
      notes: [expect.stringContaining('B2')],
    });
    await expect(read(book, { sheet: 'C' }, '.xlsx')).rejects.toThrow(/no sheet "C".*\["A","B"\]/s);
  });
});

describe('refusals', () => {
  const sheet = { A: sheetRows(...Array.from({ length: 500 }, () => [1, 2])) };
  it.each([
    ['an empty file', ' \n\n', /is empty/],
    ['an open quote', 'a,b\n1,2\n3,"cut', /quote opens in row 3/],
    ['broken JSON Lines', '{"a":1}\n{"a":\n', /Line 2 of .* not valid JSON/],
    ['an old workbook', Buffer.from('d0cf11e0a1b11ae1', 'hex'), /old \.xls/],
    ['another archive', zip({ 'a.csv': 'a' }), /not an XLSX workbook/],
    ['a workbook cut short', workbook(sheet).subarray(0, 300), /damaged workbook/],
    [
      'a workbook that unpacks too far',
      workbook(sheet, { claimed: { 'xl/worksheets/0.xml': 2 ** 31 } }),
      /unpacks to 2048 MB.*300 MB/,
    ],
    [
      'a workbook that understates its size',
      workbook(sheet, { claimed: { 'xl/worksheets/0.xml': 100 } }),
      /damaged workbook/,
    ],
    ['too many columns', 'a,'.repeat(2500), /too many columns.*2,000/],
  ])('refuses %s', async (_, content, message) => {
    await expect(read(content, {}, '.dat')).rejects.toMatchObject({
      name: 'ToolError',
      message: expect.stringMatching(message),
    });
  });

  it('refuses a file past the size limit without reading it', async () => {
    const path = file('a\n');
    truncateSync(join(root, path), 501 * 2 ** 20);
    await expect(call('read_table', { path })).rejects.toThrow('is 501 MB, and the limit is 500 MB');
  });
});

describe('properties', () => {
  const settings = { seed: 5, numRuns: 120 };

  it('reads back what csvLine wrote', async () => {
    const cell = fc.string({ unit: fc.constantFrom(...'ab ,;"\n\té😀\\'), maxLength: 8 }).map((text) => `x${text}x`);
    const property = fc.property(
      fc.array(fc.tuple(fc.nat(), cell, cell), { minLength: 1, maxLength: 8 }),
      async (rows) => {
        const records = [];
        for await (const record of readRecords(join(root, file([['id', 'a', 'b'], ...rows].map(csvLine).join('')))))
          records.push(record);
        expect(records).toEqual(rows.map(([id, a, b]) => ({ id: String(id), a, b })));
      },
    );
    await fc.assert(property, settings);
  });

  it('reads every number exactly, on the fast lane and off it', async () => {
    const number = fc.oneof(
      fc.double({ min: -1e15, max: 1e15, noNaN: true }),
      fc.integer(),
      fc.integer().map((n) => n / 7),
      fc.integer().map((n) => n / 100),
    );
    const property = fc.property(
      fc.array(number, { minLength: 1, maxLength: 100 }),
      fc.constantFrom('\n', '\r\n', '\r'),
      fc.constantFrom<(value: number) => string>(String, (value) =>
        value.toExponential().replace(/(?<=e.)(?=\d$)/, '0'),
      ),
      async (values, end, write) => {
        const content = ['name,value', ...values.map((value) => `x,${write(value)}`), ''].join(end);
        expect(await column(content, 'value', { decimal: '.' })).toEqual(values.map((value) => value + 0));
      },
    );
    await fc.assert(property, settings);
  });

  it('gives the same table whichever lane reads it', async () => {
    const number = fc.constantFrom(
      '1',
      '-2.5',
      '1.234',
      '',
      'NA',
      '007',
      '"1,234.5"',
      ' 3',
      '1 000',
      '5.',
      'x',
      '-',
      '1e3',
      '1.50e+01',
      '2.5e-011',
      '"7"',
      '""',
      '$5',
      '$.5',
      '-$2',
      '"$1,000.5"',
      '"NA"',
      '4',
      '5',
      '6',
    );
    const text = fc.constantFrom('a', 'name', 'Total', '""', '" "', '"a,b"', '"a""b"', '', ' ', 'b ', '# c', '"a"b');
    const row = fc.tuple(text, number, number).map((cells) => cells.join());
    const property = fc.property(
      fc.array(fc.oneof({ weight: 9, arbitrary: row }, { weight: 1, arbitrary: fc.constantFrom('', 'name,n,m', 'z') })),
      async (rows) => {
        const lines = ['name,n,m', ...Array.from({ length: 25 }, (_, n) => `r${n},${n},2`), ...rows, ''];
        // The fast lane takes only lines that end in a line feed.
        const [fast, careful] = await Promise.all(['\n', '\r'].map((end) => read(lines.join(end)).catch(String)));
        expect(fast).toEqual(careful);
      },
    );
    await fc.assert(property, settings);
  });

  it('writes text that a spreadsheet will not run', () => {
    expect(csvLine(['=1+1', '@a', '-5', -5, '-cmd', null, 'a,b'])).toBe(`'=1+1,'@a,-5,-5,'-cmd,,"a,b"\n`);
  });
});
