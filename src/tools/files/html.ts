import type { FormatCallback, HtmlToTextOptions } from 'html-to-text';
import { ToolError } from '../errors.js';
import { offThread } from '../off-thread.js';

const INLINE_CHARS = 100_000;

/** Starts each cell, until its row is put together. A noncharacter, so no page's text holds it. */
const CELL = '\uffff';

const cell: FormatCallback = (element, walk, builder) => {
  const span = Math.min(50, Math.max(1, Number(element.attribs?.colspan) || 1));
  builder.openBlock();
  walk(element.children, builder);
  builder.closeBlock({ blockTransform: (text) => CELL + text + CELL.repeat(span - 1) });
};

/** A row is one line, whatever paragraphs its cells hold, unless it lays out other tables. */
function rowText(text: string): string {
  const cells = text.split(CELL).map((content) => content.trim());
  if (text.includes(' |\n')) return cells.filter(Boolean).join('\n\n');
  return `${cells.join(' | ').replace(/\n+/g, ' ').trimStart()} |`;
}

const row: FormatCallback = (element, walk, builder) => {
  builder.openBlock();
  walk(element.children, builder);
  builder.closeBlock({ blockTransform: rowText });
};

const OPTIONS: HtmlToTextOptions = {
  wordwrap: false,
  limits: { maxInputLength: undefined },
  formatters: { cell, row },
  selectors: [
    ...['img', 'svg', 'template', 'script', 'style'].map((selector) => ({ selector, format: 'skip' })),
    ...['h1', 'h2', 'h3', 'h4', 'h5', 'h6'].map((selector) => ({ selector, options: { uppercase: false } })),
    ...['title', 'dt', 'dd', 'caption', 'figcaption'].map((selector) => ({ selector, format: 'block' })),
    { selector: 'a', options: { hideLinkHrefIfSameAsText: true } },
    ...['td>p', 'th>p'].map((selector) => ({
      selector,
      format: 'block',
      options: { leadingLineBreaks: 1, trailingLineBreaks: 1 },
    })),
    { selector: 'tr', format: 'row' },
    { selector: 'td', format: 'cell' },
    { selector: 'th', format: 'cell' },
  ],
};

/** A page's text, with each table row as one line of cells between bars. */
export function htmlToText(html: string, signal?: AbortSignal): Promise<string> {
  if (html.length <= INLINE_CHARS) return convertHtml(html);
  return offThread<typeof convertHtml>(new URL('./html.js', import.meta.url), 'convertHtml', [html], signal);
}

// Compiling the selectors takes longer than converting a short page.
let converter: ((html: string) => string) | undefined;

/** As `htmlToText`, on the caller's thread. */
export async function convertHtml(html: string): Promise<string> {
  converter ??= (await import('html-to-text')).compile(OPTIONS);
  try {
    return converter(html).replaceAll(CELL, '');
  } catch (error) {
    throw error instanceof RangeError ? new ToolError('The page nests its elements too deeply to be read.') : error;
  }
}
