import { ToolError } from '../errors.js';

const TOKEN = /'(?:[^']|'')*'|"(?:[^"]|"")*"|`[^`]*`|\[[^\]]*\]|--[^\n]*|\/\*[\s\S]*?\*\/|[\w$\u0080-\uffff]+|\s+|./g;
const TRUE_DIVISION = '*1.0/';

export interface Select {
  sql: string;
  /** Every word and quoted name, in lower case. */
  names: Set<string>;
  /** Whether it may use columns that it does not name. */
  usesAll: boolean;
}

/** Checks that the text is one SELECT, and makes its divisions exact: SQLite's own 1 / 4 is 0. */
export function readSelect(text: string): Select {
  const all = text.match(TOKEN) ?? [];
  const tokens = all.filter((token) => !/^(?:\s|--|\/\*)/.test(token)).map((token) => token.toLowerCase());
  while (tokens.at(-1) === ';') tokens.pop();
  if (!['select', 'with', 'values'].includes(tokens[0] ?? '') || tokens.includes(';')) {
    throw new ToolError('The SQL must be one SELECT statement.', {
      next: 'WITH … SELECT for several steps, and saveAs to keep a result',
    });
  }
  const unquoted = (token: string): string => (/^["`[]/.test(token) ? token.slice(1, -1).replaceAll('""', '"') : token);
  return {
    sql: all.map((token) => (token === '/' ? TRUE_DIVISION : token)).join(''),
    names: new Set(tokens.map(unquoted)),
    usesAll: tokens.some(
      (token, at) => token === 'natural' || (token === '*' && [',', 'from'].includes(tokens[at + 1] ?? '')),
    ),
  };
}

/** A result column's name as the query wrote it. */
export function asWritten(name: string): string {
  return name.replaceAll(TRUE_DIVISION, '/');
}
