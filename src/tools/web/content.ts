// From a response's bytes to what the model reads.
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { MIMEType } from 'node:util';
import type { Json } from '../../core/json.js';
import { holdsLongNumber } from '../databases/engine.js';
import { decodeText } from '../decode.js';
import { ToolError } from '../errors.js';
import { readDocument } from '../files/document.js';
import { htmlToText } from '../files/html.js';

export type Content = { text: string; guessedEncoding?: string } | { json: Json };

const DOCUMENTS: Record<string, string> = {
  'application/pdf': 'download.pdf',
  'application/vnd.openxmlformats-officedocument.wordprocessingml.document': 'download.docx',
};
const BINARY = /^(image\/(?!svg)|audio\/|video\/|font\/)|zip|spreadsheetml/;

function parseType(header: string | undefined): MIMEType {
  try {
    return new MIMEType(header ?? '');
  } catch {
    return new MIMEType('text/plain');
  }
}

export async function contentOf(
  bytes: Uint8Array,
  contentType: string | undefined,
  signal: AbortSignal,
): Promise<Content> {
  if (bytes.length === 0) return { text: '' };
  const { essence, params } = parseType(contentType);
  const document = DOCUMENTS[essence];
  if (document) return { text: await documentText(bytes, document, signal) };
  if (BINARY.test(essence) || (essence === 'application/octet-stream' && bytes.includes(0))) {
    throw new ToolError(`The response is ${essence} (${bytes.length} bytes), not text.`, {
      next: 'call fetch_url with saveAs to keep it as a file.',
    });
  }
  const json = essence.endsWith('json');
  const html = essence.includes('html');
  const declared = params.get('charset') ?? (json ? 'utf-8' : html ? metaCharset(bytes) : undefined);
  const { text, guessedEncoding } = await decodeText(bytes, encodingOf(declared));
  if (html) return { text: await htmlToText(text, signal), guessedEncoding };
  return json ? jsonOrText(text) : { text, guessedEncoding };
}

/** What a label means on the web, where latin1 is Windows-1252. As in a browser, an unknown one counts as none. */
function encodingOf(label: string | undefined): string | undefined {
  try {
    return label === undefined ? undefined : new TextDecoder(label).encoding;
  } catch {
    return undefined;
  }
}

/** The encoding that a page declares for itself, which HTML requires in its first 1024 bytes. */
function metaCharset(bytes: Uint8Array): string | undefined {
  return /<meta[^>]+charset=["']?([\w-]+)/i.exec(String.fromCharCode(...bytes.subarray(0, 1024)))?.[1];
}

/** JSON stays text when parsing would round one of its whole numbers, such as a 64-bit id. */
function jsonOrText(text: string): Content {
  if (holdsLongNumber(text)) return { text };
  try {
    return { json: JSON.parse(text) as Json };
  } catch {
    return { text };
  }
}

async function documentText(bytes: Uint8Array, name: string, signal: AbortSignal): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), 'errand-'));
  try {
    await writeFile(join(folder, name), bytes);
    return await readDocument(join(folder, name), { signal });
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
