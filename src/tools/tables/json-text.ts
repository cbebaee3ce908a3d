import { messageOf } from '../../core/text.js';
import { ToolError } from '../errors.js';

const BLOCK = 64 * 1024;
/** A string, to step over, or a token that `JSON.parse` would round or refuse. */
const UNSAFE = /"[^"\\]*(?:\\.[^"\\]*)*"|(?<![\d.eE+-])(-?\d{16,})(?![\d.eE])|(NaN|-?Infinity)/g;

/** JSON Lines are parsed each time they are walked, a block at a time, and are never all in memory. */
export type ParsedJson = { kind: 'value'; value: unknown } | { kind: 'lines'; items: Iterable<unknown> };

export function parseJson(bytes: Buffer, label: string): ParsedJson {
  let lineFault: unknown;
  if (startsLikeLines(bytes)) {
    try {
      linesOf(bytes, label).next();
      return { kind: 'lines', items: { [Symbol.iterator]: () => linesOf(bytes, label) } };
    } catch (error) {
      // One value may also break its first line after a bracket.
      lineFault = error;
    }
  }
  try {
    return { kind: 'value', value: JSON.parse(lossless(bytes.toString())) };
  } catch (error) {
    throw lineFault ?? refusal(label, error);
  }
}

/** Whether the first line is in brackets, and more follows. */
function startsLikeLines(bytes: Buffer): boolean {
  const isInk = (byte: number): boolean => byte > 32;
  const text = bytes.subarray(bytes.findIndex(isInk), bytes.findLastIndex(isInk) + 1);
  const ends = [text.indexOf('\n'), text.indexOf('\r')].filter((at) => at >= 0);
  return ends.length > 0 && /^[[{].*[\]}]\s*$/s.test(text.toString('latin1', 0, Math.min(...ends)));
}

function* linesOf(bytes: Buffer, label: string): Generator<unknown> {
  let number = 0;
  for (let start = 0; start < bytes.length;) {
    const end = bytes.indexOf('\n', start + BLOCK) + 1 || bytes.length;
    const block = lossless(bytes.toString('utf8', start, end));
    for (const line of block.split(/\r\n?|\n/)) {
      number++;
      try {
        if (line.trim()) yield JSON.parse(line);
      } catch (error) {
        throw refusal(`Line ${number} of ${label}`, error);
      }
    }
    // What follows the block's last line feed is the next block's first line.
    number--;
    start = end;
  }
}

/** Puts integers that a double cannot hold in quotes, and turns NaN and Infinity into null. */
function lossless(json: string): string {
  if (!/[:,[]\s*-?(?:\d{16}|NaN|Infinity)/.test(json)) return json;
  return json.replace(UNSAFE, (token, digits, word) =>
    word ? 'null' : digits && !Number.isSafeInteger(Number(digits)) ? `"${digits}"` : token,
  );
}

function refusal(where: string, error: unknown): ToolError {
  return new ToolError(`${where} is not valid JSON: ${messageOf(error)}`, {
    cause: 'it was cut short, or holds a comment, single quotes or a comma too many',
    next: 'mend it or export it again',
  });
}
