import type { Token } from 'markdown-it';
import type { Block, Table } from '../core/grounding/blocks.js';
import { leavesOf } from '../core/grounding/provenance.js';
import { isQuery } from '../core/grounding/sql.js';
import type { Json } from '../core/json.js';
import { parseJson } from './output.js';

/** Code in these fences is a program, whose numbers are not claims. */
const DATA_FENCE = /^(?:|json|jsonl|csv|tsv|text|txt|plain|plaintext|markdown|md|log)$/i;

/** Reads the answer or a file as Markdown, JSON, CSV or HTML, by its name and content. */
export async function blocksOf(name: string, text: string): Promise<Block[]> {
  if (/\.[ct]sv$/i.test(name)) return csvBlocks(text);
  if (/\.html?$/i.test(name)) {
    const { htmlToText } = await import('../tools/files/html.js');
    return blocksOf('', await htmlToText(text));
  }
  const json = /^\s*[[{]/.test(text) ? parseJson(text) : undefined;
  if (json?.ok) return jsonBlocks(json.value);
  // Most answers are one plain line, and need no parser loaded.
  if (!/[\n*_`[<\\&]|^\W|^\d+[.)]\s/.test(text)) return [{ kind: 'paragraph', text }];
  const { default: MarkdownIt } = await import('markdown-it');
  return markdownBlocks(new MarkdownIt().parse(text, {}));
}

export function jsonBlocks(value: Json): Block[] {
  return leavesOf(value).map(([key, text]) => ({
    kind: /quot|excerpt|引用|原文/i.test(key) && /\s|[一-鿿]/.test(text) ? 'quote' : 'data',
    text,
  }));
}

/** The table, and any titles above it as text. */
async function csvBlocks(text: string): Promise<Block[]> {
  const [{ default: Papa }, { findHeader }, { cellType }] = await Promise.all([
    import('papaparse'),
    import('../tools/tables/header.js'),
    import('../tools/tables/sample.js'),
  ]);
  const plain = text.replace(/\r\n?/g, '\n');
  const parse = (delimiter: string, preview = 0): string[][] =>
    Papa.parse<string[]>(plain, { delimiter, preview }).data;
  // Titles mislead the parser's own guess, so the delimiter is the one that splits the most rows.
  const splits = (delimiter: string): number => parse(delimiter, 50).filter((cells) => cells.length > 1).length;
  const [delimiter = ','] = ['\t', ';', ',', '|'].sort((a, b) => splits(b) - splits(a));
  const lines = parse(delimiter).map((cells) => cells.map((cell) => cell.trim()));
  const isFilled = (cells: string[] = []): boolean => cells.some(Boolean);
  const sample = lines.slice(0, 300).flatMap((cells, row) => {
    const [filled, afterBlank] = [cells.filter(Boolean).length, row > 0 && !isFilled(lines[row - 1])];
    return filled > 0 ? [{ row, position: 0, cells, types: cells.map(cellType), filled, afterBlank }] : [];
  });
  const start = findHeader(sample).row?.row ?? 0;
  const [header = [], ...rows] = lines.slice(start).filter(isFilled);
  const titles = lines.slice(0, start).map((cells): Block => ({ kind: 'data', text: cells.join('\t') }));
  return [...titles, { kind: 'table', header, rows }];
}

function inlineText(token: Token): string {
  let href = '';
  const pieces = (token.children ?? []).map((child) => {
    if (child.type === 'link_open') href = String(child.attrGet('href') ?? '');
    if (child.type === 'link_close') return /^https?:/.test(href) ? ` ${href} ` : '';
    return child.type.endsWith('break') ? '\n' : child.content;
  });
  return pieces.join('');
}

async function markdownBlocks(tokens: Token[]): Promise<Block[]> {
  const blocks: Block[] = [];
  const open: { tag: string; index: number }[] = [];
  let table: Table = { kind: 'table', header: [], rows: [] };
  for (const [index, token] of tokens.entries()) {
    if (token.nesting === 1) open.push({ tag: token.tag, index });
    if (token.nesting === -1) open.pop();
    if (token.type === 'table_open') {
      table = { kind: 'table', header: [], rows: [] };
      blocks.push(table);
    } else if (token.type === 'tr_open' && open.at(-2)?.tag === 'tbody') {
      table.rows.push([]);
    } else if (token.type === 'fence' || token.type === 'code_block') {
      for (const block of await fencedBlocks(token.info.trim(), token.content)) blocks.push(block);
    } else if (token.type === 'inline') {
      const text = inlineText(token);
      const tag = open.at(-1)?.tag ?? '';
      const within = open.findLast((each) => /^(?:[uo]l|blockquote)$/.test(each.tag));
      if (tag === 'th') table.header.push(text);
      else if (tag === 'td') table.rows.at(-1)?.push(text);
      else if (/^h\d$/.test(tag)) blocks.push({ kind: 'heading', text, level: Number(tag[1]) });
      else if (!within) blocks.push({ kind: 'paragraph', text });
      else
        blocks.push(within.tag === 'blockquote' ? { kind: 'quote', text } : { kind: 'item', text, list: within.index });
    }
  }
  return blocks;
}

async function fencedBlocks(language: string, code: string): Promise<Block[]> {
  if (!DATA_FENCE.test(language) || isQuery(code)) return [];
  if (/^(?:[ct]sv|md|markdown)$/i.test(language)) return blocksOf(`.${language}`, code);
  const json = parseJson(code);
  return json.ok ? jsonBlocks(json.value) : [{ kind: 'data', text: code }];
}

export function textOf(blocks: readonly Block[]): string {
  const lines = blocks.map((block) =>
    block.kind === 'table' ? [block.header, ...block.rows].flat().join(' ') : block.text,
  );
  return lines.join('\n');
}
