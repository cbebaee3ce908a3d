import { resolve } from 'node:path';
import { type CheckFunction, readDocument } from 'errand';

const ADDRESS = /https?:\/\/\S+/g;

function squeezed(text: string): string {
  return text.replace(/[\s*]/g, '').toLowerCase();
}

/** "4.00" is not in "24.00", nor "$24" in "$24.50". */
function shows(page: string, price: string): boolean {
  const parts = [...price].map((character) => character.replace(/[\\^$.*+?()[\]{}|]/, '\\$&'));
  const start = /^\d/.test(price) ? '(?<!\\d[.,]?)' : '';
  return /\d/.test(price) && new RegExp(`${start}${parts.join('\\s*')}(?![.,]?\\d)`, 'i').test(page);
}

/** Grounding knows that a price is on some page. This holds it to the page in its own row, and misses no page. */
const check: CheckFunction = async ({ root, inputs, calls, readFile }) => {
  const pages = new Map<string, string | undefined>();
  for await (const { tool, ok, arguments: args, result } of calls()) {
    if (tool !== 'fetch_url') continue;
    const { text, json } = result as { text?: string; json?: unknown };
    pages.set(String(args.url), ok ? (text ?? JSON.stringify(json)) : pages.get(String(args.url)));
  }
  const lines = ((await readFile('prices.md')) ?? '').split('\n').filter((line) => line.includes('|'));
  const [header = [], ...rows] = lines.map((line) => line.split(/(?<!\\)\|/));
  const column = header.findIndex((cell) => squeezed(cell).startsWith('price'));

  const listed = (await readDocument(resolve(root, String(inputs.list)))).match(ADDRESS);
  if (!listed) return `${inputs.list} lists no address that starts with http:// or https://.`;
  const problems: string[] = [];
  for (const url of listed) {
    const row = rows.find((cells) => cells.some((cell) => cell.trim() === url || cell.includes(`(${url})`)));
    const price = squeezed(row?.[column] ?? '');
    const page = pages.get(url);
    if (!pages.has(url)) problems.push(`Call fetch_url for ${url}.`);
    else if (!row) problems.push(`Add a row for ${url}, with that address alone as its Source.`);
    else if (page === undefined && price !== 'notread') problems.push(`${url} failed, so its price is "not read".`);
    else if (page !== undefined && price !== 'noprice' && !shows(page, price))
      problems.push(`${url} does not show the price "${row[column]?.trim()}". Copy its price, or write "no price".`);
  }
  return problems.length === 0 || problems.join('\n');
};

export default check;
