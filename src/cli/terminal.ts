import { styleText } from 'node:util';

/** Control characters but tab and newline, and the marks that reorder or break a line. */
const UNSAFE = /(?![\t\n])[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

/** Shows what a terminal would obey as `\u001b` and the like. Inside JSON the value stays the same. */
export function safe(text: string): string {
  return text
    .replaceAll('\r\n', '\n')
    .replace(UNSAFE, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** Safe text on one line. */
export function inline(text: string): string {
  return safe(text).replace(/\s+/g, (space) => (space.includes('\n') ? ' ' : space));
}

export const GUTTER = '    │ ';

/** Others' text behind a gutter, so that none of its lines can pass for one of Errand's. */
export function quoted(text: string): string {
  return GUTTER + safe(text).trimEnd().replaceAll('\n', `\n${GUTTER}`);
}

export type Colour = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan';

/** Colours only when a person sees both streams, since one text may go to either. */
export function paint(colour: Colour, text: string): string {
  const wanted = [process.stdout, process.stderr].every((stream) => stream.isTTY && stream.hasColors());
  return wanted ? styleText(colour, text) : text;
}

export function isInteractive(): boolean {
  return Boolean(process.stdin.isTTY && process.stderr.isTTY);
}

/** Data, to stdout. Others' text in it has been through `safe`. */
export function print(text: string): void {
  process.stdout.write(`${text}\n`);
}

export function printJson(value: unknown): void {
  print(safe(JSON.stringify(value, null, process.stdout.isTTY ? 2 : undefined)));
}

export function printJsonLine(value: unknown): void {
  print(safe(JSON.stringify(value)));
}

/** Progress, to stderr. Others' text in it has been through `safe`. */
export function note(text: string): void {
  process.stderr.write(`${text}\n`);
}

/** Columns of safe text, the first row being the heading. */
export function table(rows: string[][]): string {
  const cells = rows.map((row) => row.map(inline));
  const widths = (cells[0] ?? []).map((_, column) =>
    cells.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0),
  );
  return cells
    .map((row) =>
      row
        .map((cell, column) => cell.padEnd(widths[column] ?? 0))
        .join('  ')
        .trimEnd(),
    )
    .map((line, index) => (index === 0 ? paint('dim', line) : line))
    .join('\n');
}

/** One argument of a command that the user may paste into a shell. */
export function shellWord(word: string): string {
  if (/^[\p{L}\p{N}_@%+=:,./-]+$/u.test(word)) return word;
  return inline(
    process.platform === 'win32' ? `"${word.replaceAll('"', '""')}"` : `'${word.replaceAll("'", "'\\''")}'`,
  );
}
