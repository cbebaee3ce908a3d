import { existsSync, readFileSync, truncateSync } from 'node:fs';
import { join, resolve } from 'node:path';
import * as fc from 'fast-check';
import { strToU8, zipSync } from 'fflate';
import iconv from 'iconv-lite';
import { describe, expect, test } from 'vitest';
import { jsonBytes } from '../../../src/core/compaction.js';
import { decodeText } from '../../../src/tools/decode.js';
import { htmlToText } from '../../../src/tools/files/html.js';
import { pageEnd, wordStart } from '../../../src/tools/paging.js';
import { project, SECRET } from './project.js';

function pdf(content: string, font = '/Subtype/Type1/BaseFont/Helvetica') {
  const objects = [
    '<</Type/Catalog/Pages 2 0 R>>',
    '<</Type/Pages/Kids[3 0 R]/Count 1>>',
    `<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R/Resources<</Font<</F<</Type/Font${font}>>>>>>>>`,
    `<</Length ${content.length}>>\nstream\n${content}\nendstream`,
  ];
  return `%PDF-1.4\n${objects.map((body, at) => `${at + 1} 0 obj\n${body}\nendobj\n`).join('')}trailer\n<</Root 1 0 R>>\n%%EOF`;
}

function docx(body: string) {
  const xml = `<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><w:body>${body}</w:body></w:document>`;
  return zipSync({ 'word/document.xml': strToU8(xml) }, { level: 1 });
}

const paragraph = (text: string) => `<w:p><w:r><w:t>${text}</w:t></w:r></w:p>`;

describe('encodings', () => {
  test.each([
    ['utf-8', 'é'],
    ['utf-8', ''],
    ['utf-8', 'a \x1b[31mred\x1b[0m log'],
    ['utf-8', `${'a,b\n'.repeat(80_000)}José`],
    ['utf-8', 'café\0ok!'],
    ['utf-8', 'README.md\0src/a.ts\0'],
    ['utf-16le', 'a,b\n1,2\n'],
    ['utf-16le', 'Имя; Сумма; Дата\nИван; 12; 2024\n'],
    ['gbk', '姓名,金额\n张三,12\n'],
    ['big5', '姓名,金額\n張三,12\n'],
    ['shift_jis', '名前,金額\n田中,12\n'],
    ['euc-kr', '이름,금액\n김철수,12\n'],
    ['windows-1251', 'Имя;Сумма\nИван;12\n'],
    ['windows-1251', 'id,unit\n1,шт\n2,кг\n3,Wi-Fi роутер\n'],
    ['windows-1250', 'Jméno;Město;Částka\nJiří Dvořák;Plzeň;12\nLucie Černá;České Budějovice;7\n'],
    ['windows-1250', 'Imię;Miasto;Kwota\nMałgorzata Wójcik;Łódź;12\nPaweł Zieliński;Gdańsk;7\n'],
    ['windows-1250', `${'1;2;3\n'.repeat(9000)}Uwaga: płatność została zaksięgowana później.\n`],
    ['windows-1253', 'Όνομα;Πόλη\nΓιώργος;Αθήνα\n'],
    ['windows-1254', 'Adı;Şehir;Tutar\nAyşe Yılmaz;İstanbul;12\nÇağlar Doğan;Diyarbakır;7\n'],
    ['windows-1257', 'Vārds;Pilsēta;Summa\nJānis Bērziņš;Rīga;12\nLīga Kalniņa;Liepāja;7\n'],
    ['windows-1257', 'Vardas;Miestas;Suma\nRūta Žukauskienė;Klaipėda;12\nKęstutis Petrauskas;Panevėžys;7\n'],
    ['windows-1252', `Période;Dépense;Crédit\n${'2024-03-12;79.19;31\n'.repeat(300)}`],
    ['windows-1250', '<meta charset="windows-1250">\n<p>Ł5'],
    ['windows-1252', 'Un café à la crème, et une crêpe'],
    ['windows-1252', 'name,price\nCafé,3 €\n'],
    ['windows-1252', `date,item,amount\n${'2024-01-02,Rent payment,£12.50\n'.repeat(200)}`],
    ['windows-1252', 'name,city\nHélène,Besançon\nNiño,Århus\n'],
    ['windows-1252', 'It’s “fine” – £12'],
    ['windows-1252', 'id,city\n1,São Paulo\n2,Zürich\n'],
  ])('short and late %s text is read right (%#)', async (encoding, text) => {
    expect((await decodeText(iconv.encode(text, encoding))).text).toBe(text);
  });

  test.each(['utf-8', 'utf-16le', 'utf-16be'])('a %s byte order mark is dropped', async (encoding) => {
    expect((await decodeText(iconv.encode('退款 é', encoding, { addBOM: true }))).text).toBe('退款 é');
  });

  test('a reader names the encoding that it guessed', async () => {
    const { value } = project({ 'data/a.txt': iconv.encode('Café, 3 €', 'windows-1252'), 'data/b.txt': 'Café' });
    const read = async (args) => (await value('read_file', args)).files.map((file) => file.guessedEncoding);
    expect(await read({ paths: ['data/a.txt', 'data/b.txt'] })).toEqual(['windows-1252', undefined]);
    expect(await read({ path: 'data/a.txt', encoding: 'windows-1250' })).toEqual([undefined]);
    const named = { guessedEncodings: ['windows-1252'] };
    expect(await value('search_files', { query: 'Łódź' })).toMatchObject(named);
    expect(await value('count_keywords', { paths: ['data'], keywords: ['Łódź'] })).toMatchObject(named);
  });

  test('an unknown encoding is named', async () => {
    await expect(decodeText(Buffer.from('a'), 'klingon')).rejects.toThrow('"klingon" is not supported');
  });
});

describe('read_file', () => {
  test('reads PDF, DOCX and HTML, and names what it cannot read', async () => {
    const chinese =
      '/Subtype/Type0/BaseFont/STSong-Light/Encoding/UniGB-UCS2-H/DescendantFonts[<</Type/Font/Subtype/CIDFontType0/BaseFont/STSong-Light/CIDSystemInfo<</Registry(Adobe)/Ordering(GB1)/Supplement 2>>/FontDescriptor<</Type/FontDescriptor/FontName/STSong-Light/Flags 6>>>>]';
    const cells = ['Tea', '3.50'].map((text) => `<w:tc>${paragraph(text)}</w:tc>`).join('');
    const contents = {
      'data/a.pdf': pdf('BT /F 12 Tf 50 700 Td (Total due: 42) Tj 0 -20 Td (Thank you) Tj ET'),
      'data/zh.pdf': pdf('BT /F 12 Tf 50 700 Td <90006B3E> Tj ET', chinese),
      'data/a.docx': docx(`${paragraph('Prices &lt;net&gt;')}<w:tbl>${`<w:tr>${cells}</w:tr>`.repeat(2)}</w:tbl>`),
      'data/a.html': '<style>p{}</style><h1>Menu</h1><script>x()</script><p>Caf&eacute;</p>',
      'data/empty.txt': '',
      'data/scan.pdf': pdf(''),
      'data/broken.pdf': 'not a PDF',
      'data/broken.docx': 'not a zip',
      'data/a.bin': new Uint8Array([0x89, 0x50, 0, 0, 0, 1, 2, 3, 0xff]),
    };
    const { files } = await project(contents).value('read_file', {
      paths: [...Object.keys(contents), 'data/gone.txt', 'data'],
    });
    expect(files.map((file) => file.error ?? file.note ?? file.text)).toEqual([
      '[1/1]\nTotal due: 42\nThank you',
      '[1/1]\n退款',
      'Prices <net>\n\n| Tea | 3.50 |\n| Tea | 3.50 |',
      'Menu\n\nCafé',
      'The file is empty.',
      ...['holds no text', 'as PDF', 'as DOCX', 'not text', 'does not exist', 'a folder'].map((words) =>
        expect.stringContaining(words),
      ),
    ]);
  });

  test('a file past the size limit is refused, also one that only unpacks past it', async () => {
    const bomb = docx(' '.repeat(33 * 2 ** 20));
    const { refusal, root } = project({ 'data/big.log': '', 'data/bomb.docx': bomb });
    truncateSync(join(root, 'data/big.log'), 200 * 2 ** 20);
    expect(await refusal('read_file', { path: 'data/big.log' })).toMatch(/big\.log.*200 MB.*128 MB/);
    expect(await refusal('read_file', { path: 'data/bomb.docx' })).toContain('unpacks to 34 MB');
  });

  test('following next gives every file whole, in pages that stay inline', async () => {
    const contents = {
      'data/a.txt': '退款 "太慢" 😀\n'.repeat(3000),
      'data/b.txt': 'short',
      'data/c.txt': 'x'.repeat(40_000),
    };
    const { value } = project(contents);
    const read = {};
    for (let args = { paths: Object.keys(contents) }; args;) {
      const page = await value('read_file', args);
      for (const { path, text } of page.files) read[path] = (read[path] ?? '') + text;
      args = page.next;
    }
    expect(read).toEqual(contents);
  });

  test('no offset, page or excerpt shows a part of a secret', async () => {
    const key = `-----BEGIN PRIVATE KEY-----\n${'c2VjcmV0\n'.repeat(5)}-----END PRIVATE KEY-----`;
    const { run } = project({ 'data/a.txt': `${SECRET} and `.repeat(1000), 'data/key.pem': key });
    const calls: [string, object][] = [
      ...[0, 3, 11].map((offset): [string, object] => ['read_file', { path: 'data/a.txt', offset }]),
      ['read_file', { path: 'data/key.pem', offset: 30 }],
      ['search_files', { query: 'horses|c2Vj', regex: true }],
    ];
    for (const [name, args] of calls) expect(JSON.stringify(await run(name, args))).not.toMatch(/tr0ub|horses|c2Vj/);
  });

  test('pages fit their size, split no character and lose nothing', async () => {
    const texts = fc.string({ unit: fc.constantFrom('a', 'word', ' ', '\n', '"', '中', '😀', '\x01'), size: 'large' });
    const paged = fc.property(texts, fc.integer({ min: 40, max: 300 }), (text, bytes) => {
      for (let start = 0; start < text.length;) {
        const end = pageEnd(text, start, bytes);
        expect(end).toBeGreaterThan(start);
        expect(jsonBytes(text.slice(start, end))).toBeLessThanOrEqual(bytes);
        expect(text.slice(start, end).isWellFormed()).toBe(true);
        expect(wordStart(text, wordStart(text, end))).toBe(wordStart(text, end));
        start = end;
      }
    });
    await fc.assert(paged, { seed: 1, numRuns: 50 });
  });
});

describe('HTML', () => {
  test('a table keeps its rows and columns, empty and merged cells too', async () => {
    const html =
      '<table><tr><th>a</th><th>b</th><th>c</th></tr>\n<tr><td></td> <td><p>1</p><p>2</p></td><td>3</td></tr><tr><td colspan=2>sum<td>6</table>';
    expect(await htmlToText(html)).toBe('| a | b | c |\n|  | 1 2 | 3 |\n| sum |  | 6 |');
  });

  test('endless nesting gets a clear refusal', async () => {
    await expect(htmlToText('<div>'.repeat(15_000))).rejects.toThrow('too deeply');
  });
});

describe('list_files', () => {
  test('pages through a large folder, and filters by ending', async () => {
    const names = Array.from({ length: 300 }, (_, at) => `data/${'long-name-'.repeat(5)}${1000 + at}.txt`);
    const { value } = project({ ...Object.fromEntries(names.map((name) => [name, ''])), 'data/sub/a.CSV': 'abc' });
    const first = await value('list_files', { path: 'data', extensions: 'txt' });
    const second = await value('list_files', { path: 'data', extensions: 'txt', offset: first.nextOffset });
    expect([...first.files, ...second.files].map((file) => file.path)).toEqual(names);
    expect(await value('list_files', { extensions: ['*.csv'] })).toEqual({
      files: [{ path: 'data/sub/a.CSV', bytes: 3 }],
      total: 1,
    });
  });
});

describe('search_files', () => {
  test('finds plain text and patterns, with a place that read_file takes', async () => {
    const { value } = project({
      'data/a.txt': 'one\r\nCost (net): 12\r\n',
      'data/b.bin': new Uint8Array(9).fill(1, 8),
    });
    const result = await value('search_files', { query: 'cost (' });
    expect(result).toMatchObject({
      matches: [{ path: 'data/a.txt', line: 2, text: 'Cost (net): 12' }],
      skippedCount: 1,
    });
    const { path, offset } = result.matches[0];
    expect((await value('read_file', { path, offset })).files[0].text).toBe('Cost (net): 12\n');
    expect((await value('search_files', { query: '\\: \\d+$', regex: true })).total).toBe(1);
    expect((await value('search_files', { query: 'cost', caseSensitive: true })).note).toContain('No line');
  });

  test('pages through many matches', async () => {
    const { value } = project({ 'data/a.txt': `hit ${'文 '.repeat(200)}\n`.repeat(150) });
    const lines = [];
    for (let offset = 0; offset !== undefined;) {
      const page = await value('search_files', { query: 'hit', offset });
      lines.push(...page.matches.map((match) => match.line));
      offset = page.nextOffset;
    }
    expect(lines).toEqual(Array.from({ length: 150 }, (_, at) => at + 1));
  });

  test('a bad or endless pattern is refused while the event loop goes on', async () => {
    const { refusal } = project({ 'data/a.txt': `${'a'.repeat(60)}!` });
    expect(await refusal('search_files', { query: '(', regex: true })).toContain('Invalid regular expression');
    let ticks = 0;
    const timer = setInterval(() => ticks++, 20);
    expect(await refusal('search_files', { query: '(a+)+$', regex: true })).toContain('took too long');
    clearInterval(timer);
    expect(ticks).toBeGreaterThan(5);
  });
});

describe('count_keywords', () => {
  test('counts substrings in any case and encoding, and each file once', async () => {
    const { value } = project({
      'data/a.txt': 'Refunds, REFUND, refund. C++ cafe\u0301',
      'data/b.txt': iconv.encode('退款太慢了，我申请refund退款。客服也不回复。', 'gbk'),
    });
    const args = {
      paths: ['data', 'data/a.txt', 'data/gone.txt'],
      keywords: ['refund', '退款', 'c++', 'café', 'none'],
    };
    expect(await value('count_keywords', args)).toMatchObject({
      counts: { refund: 4, 退款: 2, 'c++': 1, café: 1, none: 0 },
      filesCounted: 2,
      skipped: [{ path: 'data/gone.txt' }],
    });
    expect((await value('count_keywords', { ...args, wholeWord: true })).counts).toMatchObject({ refund: 3, 退款: 2 });
  });

  test('gives no zeros when it read nothing', async () => {
    expect(await project().refusal('count_keywords', { paths: ['data/gone.txt'], keywords: ['a'] })).toContain(
      'does not exist',
    );
  });

  const real = resolve('../shared/user-files/nab-readme.md');
  test('matches the known counts of a real file', async ({ skip }) => {
    skip(!existsSync(real), '../shared/user-files is absent');
    const known = Object.entries<any>(JSON.parse(readFileSync(`${real}.expect.json`, 'utf8')).keywordsCaseInsensitive);
    const { value } = project({}, { read: [real] });
    for (const kind of ['substring', 'wholeWord']) {
      const args = { paths: [real], keywords: known.map(([word]) => word), wholeWord: kind === 'wholeWord' };
      expect((await value('count_keywords', args)).counts).toEqual(
        Object.fromEntries(known.map(([word, counts]) => [word, counts[kind]])),
      );
    }
  });
});
