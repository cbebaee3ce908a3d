/** What a spreadsheet would run as a formula. A signed number is harmless and stays a number. */
const FORMULA = /^(?![+-]\d[\d.,]*(?:e[+-]?\d+)?%?$)(?:[\t\r]|\s*[=+\-@])/i;

export function quoted(text: string): string {
  return `"${text.replaceAll('"', '""')}"`;
}

function field(value: unknown): string {
  if (value === null || value === undefined) return '';
  if (typeof value !== 'string' && typeof value !== 'object') return String(value);
  const raw = typeof value === 'string' ? value : JSON.stringify(value);
  const text = FORMULA.test(raw) ? `'${raw}` : raw;
  return /[",;\t\r\n]|^\s|\s$/.test(text) ? quoted(text) : text;
}

/** One CSV record, with its line end. Text that a spreadsheet would run as a formula gets a leading apostrophe. */
export function csvLine(values: unknown[]): string {
  return `${values.map(field).join(',') || '""'}\n`;
}
