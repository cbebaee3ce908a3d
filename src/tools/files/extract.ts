// Turns one file into text, on the caller's thread. document.ts decides which thread that is.
import { readFileSync, type Stats, statSync } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, extname, join } from 'node:path';
import { isMainThread } from 'node:worker_threads';
import { createRedactor } from '../../core/secrets.js';
import { messageOf } from '../../core/text.js';
import { type Decoded, decodeText } from '../decode.js';
import { ToolError } from '../errors.js';
import { explainFault, withSlashes } from '../paths.js';
import { convertHtml } from './html.js';

export const MAX_FILE_BYTES = 128 * 1024 * 1024;
const MAX_MARKUP_BYTES = 32 * 1024 * 1024;

export interface ReadOptions {
  encoding?: string;
  /** Gives an HTML file's source. */
  raw?: boolean;
}

export type Extracted = Omit<Decoded, 'encoding'>;

export type Format = 'pdf' | 'docx' | 'html' | 'text';

const FORMATS: Record<string, Format> = { '.pdf': 'pdf', '.docx': 'docx', '.html': 'html', '.htm': 'html' };

export function formatOf(path: string): Format {
  return FORMATS[extname(path).toLowerCase()] ?? 'text';
}

function checkSize(what: string, bytes: number, limit: number): void {
  if (bytes <= limit) return;
  throw new ToolError(`${what} ${Math.ceil(bytes / 2 ** 20)} MB, and the limit is ${limit >> 20} MB.`, {
    next: 'split the file, or use the table tools if it is a table.',
  });
}

/** A thread has nothing else to do meanwhile, and reads a small file several times as fast without waiting. */
const disk: { stat(path: string): Promise<Stats>; readFile(path: string): Promise<Buffer> } = isMainThread
  ? { stat, readFile }
  : { stat: async (path) => statSync(path), readFile: async (path) => readFileSync(path) };

export async function readBytes(path: string, limit = MAX_FILE_BYTES): Promise<Buffer> {
  const info = await disk.stat(path).catch(explainFault('It cannot be read'));
  if (info.isDirectory()) throw new ToolError('It is a folder.', { next: 'list_files, then read the files in it.' });
  checkSize('It is', info.size, limit);
  return disk.readFile(path).catch(explainFault('It cannot be read'));
}

/** As `decodeText`, but refuses what is not text. */
export async function plainText(bytes: Buffer, named?: string): Promise<Decoded> {
  const decoded = await decodeText(bytes, named);
  if (!decoded.text.includes('\0')) return decoded;
  throw new ToolError('It holds NUL characters, so it is not text, PDF, DOCX or HTML.', {
    next: 'read_table for a workbook. Any other format must first be saved as one of these.',
  });
}

/** Lines end in `\n`, and accents are composed, however the file was saved. */
export async function extractText(path: string, options: ReadOptions = {}): Promise<Extracted> {
  const found = await textOf(path, options);
  const text = found.text.replace(/\r\n?/g, '\n').normalize();
  // A key that spans lines could not be recognised later, in one page or one matching line.
  return { ...found, text: text.includes('PRIVATE KEY-----') ? createRedactor([]).text(text) : text };
}

async function textOf(path: string, { encoding, raw }: ReadOptions): Promise<Extracted> {
  const format = formatOf(path);
  const bytes = await readBytes(path, format === 'html' ? MAX_MARKUP_BYTES : MAX_FILE_BYTES);
  if (format === 'pdf') return { text: await pdfText(bytes).catch(unreadable('PDF')) };
  if (format === 'docx') return { text: await docxText(bytes).catch(unreadable('DOCX')) };
  const { text, guessedEncoding } = await plainText(bytes, encoding);
  return { text: format === 'html' && !raw ? await convertHtml(text) : text, guessedEncoding };
}

function unreadable(format: string): (error: unknown) => never {
  return (error) => {
    if (error instanceof ToolError) throw error;
    throw new ToolError(`It cannot be read as ${format}: ${messageOf(error)}`, {
      cause: 'it needs a password, is damaged, or is another format under this name.',
    });
  };
}

async function pdfText(bytes: Buffer): Promise<string> {
  const { getDocument } = await import('pdfjs-dist/legacy/build/pdf.mjs');
  const assets = dirname(createRequire(import.meta.url).resolve('pdfjs-dist/package.json'));
  const loading = getDocument({
    data: new Uint8Array(bytes),
    // Chinese, Japanese and Korean text comes out empty without the character maps.
    cMapUrl: `${withSlashes(join(assets, 'cmaps'))}/`,
    standardFontDataUrl: `${withSlashes(join(assets, 'standard_fonts'))}/`,
    verbosity: 0,
  });
  try {
    const document = await loading.promise;
    const pages: string[] = [];
    for (let number = 1; number <= document.numPages; number++) {
      const page = await document.getPage(number);
      const { items } = await page.getTextContent();
      pages.push(items.map((item) => ('str' in item ? item.str + (item.hasEOL ? '\n' : '') : '')).join(''));
      page.cleanup();
    }
    if (pages.every((text) => text.trim() === '')) {
      throw new ToolError('This PDF holds no text.', { cause: 'it is a scan.', next: 'a copy that went through OCR.' });
    }
    // The marks hold no word, so that they add to no count or search.
    return pages.map((text, index) => `[${index + 1}/${pages.length}]\n${text.trim() || '[…]'}`).join('\n\n');
  } finally {
    await loading.destroy();
  }
}

async function docxText(bytes: Buffer): Promise<string> {
  const [{ default: yauzl }, { default: mammoth }] = await Promise.all([import('yauzl'), import('mammoth')]);
  let markup = 0;
  for await (const { fileName, uncompressedSize } of (await yauzl.fromBufferPromise(bytes)).eachEntry()) {
    if (/\.(xml|rels)$/i.test(fileName)) markup += uncompressedSize;
  }
  checkSize('Its text unpacks to', markup, MAX_MARKUP_BYTES);
  const convertImage = mammoth.images.imgElement(async () => ({ src: '' }));
  return convertHtml((await mammoth.convertToHtml({ buffer: bytes }, { convertImage })).value);
}
