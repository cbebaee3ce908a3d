import { isRecord } from '../json.js';

/** One output column of a query, cut down to the literals that can flow into its values. */
export interface Selected {
  literals: string;
  /** Undefined when the literals may flow into any column. */
  column?: number;
}

/** Longer text is prose that happens to start like a query. Its numbers still count as the model's own. */
const MAX_QUERY_CHARS = 50_000;

export function isQuery(text: string): boolean {
  return text.length <= MAX_QUERY_CHARS && /^(?:\s|--.*\n|\/\*.*?\*\/|\()*(?:select|with|values)\b/i.test(text);
}

const VALUE = `(?:'[^']*'|-?[\\d.]+)`;
/** Literals that only choose, order or format rows. */
const HARMLESS = new RegExp(
  [
    `(?:[<>=]|\\b(?:i?like|glob|limit|offset|when|interval))\\s*(?:date\\s*)?${VALUE}`,
    `\\bbetween\\s+${VALUE}\\s+and\\s+${VALUE}`,
    `\\bin\\s*\\((?:\\s*${VALUE}\\s*,?)+\\)`,
    `\\b(?:group|order)\\s+by(?:\\s*\\d+(?:\\s+(?:asc|desc))?\\s*,?)+`,
    `\\b\\d\\d?(?=\\s*(?:,\\s*\\d\\d?\\s*)?\\))(?<=\\b(?:round|substr|substring|left|right|decimal|numeric)\\s*\\(.{1,300},\\s*\\d\\d?)`,
    `\\b(?:decimal|numeric|varchar|ntile)\\s*\\([\\d, ]+\\)`,
    `\\b\\d+\\s+(?:preceding|following)`,
    `'[^']*%[a-z][^']*'|'[+-]\\d+ \\w+'|"(?![\\d.,%]+")[^"\\s,)][^"]*"|\`[^\`]*\`|--[^\\n]*`,
  ].join('|'),
  'gis',
);

export function selectedOf(sql: string): Selected[] {
  const literals = (text: string): string =>
    text.replace(HARMLESS, ' ').replace(/[\p{L}_][\p{L}\d_]*(?<!\de\d+)/gu, ' ');
  const list = /^\s*select\b([\s\S]*?)(?:\bfrom\b(?![^(]*\))|$)/i.exec(sql)?.[1];
  if (list === undefined || (sql.match(/\b(?:select|values)\b/gi)?.length ?? 0) > 1 || /(?:^|[,.])\s*\*/.test(list)) {
    return [{ literals: literals(sql) }];
  }
  const items = [''];
  let depth = 0;
  for (const [token] of list.matchAll(/'[^']*'|"[^"]*"|[\s\S]/g)) {
    depth += token === '(' ? 1 : token === ')' ? -1 : 0;
    if (token === ',' && depth === 0) items.push('');
    else items[items.length - 1] += token;
  }
  return items.map((item, column) => ({ literals: literals(item), column }));
}

/** The keys of the numbers that a query compares with, stops at or looks back by. */
export function boundsOf(sql: string): string[] {
  const found = sql.matchAll(/(?:([<>]=?)|(\blimit)|'[+-]|\binterval\s*'?)\s*(\d+(?:\.\d+)?)/gi);
  return [...found].map(
    ([, compares, limit, number]) => `${compares ? 'bound' : limit ? 'top' : 'window'}:${Number(number)}`,
  );
}

/** What a query's result may repeat of the query: its text before any filter. */
export function echoOf(sql: string): string {
  return sql.replace(HARMLESS, ' ');
}

/** A result with some columns emptied; undefined when its rows cannot be told apart. */
export function withoutColumns(text: string, columns: readonly number[]): string | undefined {
  try {
    const result: unknown = JSON.parse(text);
    const rows = isRecord(result) ? (result.rows ?? result.preview) : result;
    if (!Array.isArray(rows)) return undefined;
    const kept = rows.map((row: object) => Object.values(row).filter((_, column) => !columns.includes(column)));
    return JSON.stringify({ rows: kept, rowCount: isRecord(result) ? result.rowCount : undefined });
  } catch {
    return undefined;
  }
}
