import { Parser } from 'saxen';
import yauzl from 'yauzl';
import { LIMITS, megabytes, tooLarge } from './limits.js';

/** Tag names come without their namespace prefix. */
export interface XmlVisitor {
  open?(tag: string, attributes: () => Record<string, string>, decode: (text: string) => string): void;
  close?(tag: string): void;
  text?(text: string): void;
}

export interface Parts {
  has(path: string): boolean;
  /** Streams one XML part through the visitor. A part that is not there is empty. */
  visit(path: string | undefined, visitor: XmlVisitor): Promise<void>;
}

function local(tag: string): string {
  return tag.slice(tag.indexOf(':') + 1);
}

/** The XML files inside a workbook. Sizes are checked before anything is unpacked, and yauzl holds a part to its stated size. */
export async function openParts(zipped: Buffer, label: string): Promise<Parts> {
  const zip = await yauzl.fromBufferPromise(zipped);
  if (zip.entryCount > LIMITS.workbookParts)
    throw tooLarge(`${label} has ${zip.entryCount} parts`, LIMITS.workbookParts);
  const entries = new Map<string, yauzl.Entry>();
  for await (const entry of zip.eachEntry()) entries.set(entry.fileName.toLowerCase(), entry);
  return {
    has: (path) => entries.has(path.toLowerCase()),
    async visit(path, { open, close, text }) {
      const entry = entries.get(path?.toLowerCase() ?? '');
      if (!entry) return;
      if (entry.uncompressedSize > LIMITS.workbookBytes) {
        throw tooLarge(
          `A part of ${label} unpacks to ${megabytes(entry.uncompressedSize)}`,
          megabytes(LIMITS.workbookBytes),
        );
      }
      const parser = new Parser();
      parser.on('openTag', (tag, attributes, decode) => open?.(local(tag), attributes, decode));
      parser.on('closeTag', (tag) => close?.(local(tag)));
      parser.on('text', (raw, decode) => text?.(decode(raw)));
      parser.on('cdata', (raw) => text?.(raw));
      const stream = await zip.openReadStreamPromise(entry);
      for await (const chunk of stream.setEncoding('utf8')) parser.write(chunk);
      parser.end();
    },
  };
}
