// Reads many files in turn. It runs in a worker thread, where a slow file or pattern stalls no heartbeat.
import { createContext, Script } from 'node:vm';
import { jsonBytes } from '../../core/compaction.js';
import { ToolError } from '../errors.js';
import { excerpt, literalPattern } from '../paging.js';
import { extractText } from './extract.js';
import { type FoundFile, type Skipped, skip } from './walk.js';

export interface Match {
  path: string;
  line: number;
  /** Where `read_file` finds it. */
  offset: number;
  text: string;
}

export interface Search {
  pattern: RegExp;
  /** How many matching lines to pass over. */
  offset: number;
  pageBytes: number;
}

const MAX_MATCHES = 100;
const PATTERN_MS = 2000;
const PATTERN_CHARS_PER_MS = 5000;
const BATCH_CHARS = 1_000_000;

/** What a result must say of the files that were read. */
export interface Reading {
  skipped: Skipped[];
  guessedEncodings?: string[];
}

async function* texts(files: FoundFile[], reading: Reading): AsyncIterable<[string, string]> {
  for (const { real, path } of files) {
    const found = await extractText(real).catch((error) => void reading.skipped.push(skip(path, error)));
    if (found?.guessedEncoding)
      reading.guessedEncodings = [...new Set(reading.guessedEncodings).add(found.guessedEncoding)];
    if (found) yield [path, found.text];
  }
}

/** One page of the matching lines, and how many there are in all. */
export async function searchTexts(
  files: FoundFile[],
  { pattern, offset, pageBytes }: Search,
): Promise<{ matches: Match[]; total: number } & Reading> {
  const matches: Match[] = [];
  const reading: Reading = { skipped: [] };
  let total = 0;
  let room = pageBytes;

  function scan(path: string, text: string): void {
    for (let start = 0, line = 1; start < text.length; line++) {
      const next = text.indexOf('\n', start);
      const content = text.slice(start, next < 0 ? text.length : next);
      const index = content.search(pattern);
      if (index >= 0 && total++ >= offset && room > 0 && matches.length < MAX_MATCHES) {
        const match = { path, line, offset: start + index, text: excerpt(content, index) };
        room -= jsonBytes(match) + 1;
        if (room > 0) matches.push(match);
      }
      start += content.length + 1;
    }
  }

  // Only a script's time limit can interrupt a pattern that backtracks without end, and name it as the cause.
  // Each limit starts a thread, so small files share one.
  const script = new Script('step()');
  const context = createContext();
  let batch: [path: string, text: string][] = [];
  let chars = 0;
  function scanBatch(): void {
    let current = '';
    context.step = (): void => {
      for (const [path, text] of batch) {
        current = path;
        scan(path, text);
      }
    };
    try {
      script.runInContext(context, { timeout: PATTERN_MS + Math.ceil(chars / PATTERN_CHARS_PER_MS) });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
      throw new ToolError(`The pattern took too long on ${current}.`, {
        cause: 'it repeats something that itself repeats, as (a+)+ does.',
        next: 'a simpler pattern, or plain text.',
      });
    }
    [batch, chars] = [[], 0];
  }

  for await (const file of texts(files, reading)) {
    batch.push(file);
    chars += file[1].length;
    if (chars >= BATCH_CHARS) scanBatch();
  }
  scanBatch();
  return { matches, total, ...reading };
}

/** Each file's count of each keyword, in the keywords' order. */
export async function countInTexts(
  files: FoundFile[],
  keywords: string[],
  wholeWord: boolean,
): Promise<{ counted: { path: string; counts: number[] }[] } & Reading> {
  const patterns = keywords.map((keyword) => keywordPattern(keyword.normalize(), wholeWord));
  const counted: { path: string; counts: number[] }[] = [];
  const reading: Reading = { skipped: [] };
  for await (const [path, text] of texts(files, reading)) {
    const counts = patterns.map((pattern) => {
      let count = 0;
      while (pattern.test(text)) count++;
      return count;
    });
    counted.push({ path, counts });
  }
  return { counted, ...reading };
}

/** A character that continues a word. Scripts that are written without spaces have no such edges. */
const WORD = '(?![\\p{scx=Han}\\p{scx=Hiragana}\\p{scx=Katakana}\\p{sc=Thai}])[\\p{L}\\p{M}\\p{N}_]';

function keywordPattern(keyword: string, wholeWord: boolean): RegExp {
  const literal = literalPattern(keyword);
  if (!wholeWord) return literal;
  const before = new RegExp(`^${WORD}`, 'u').test(keyword) ? `(?<!${WORD})` : '';
  const after = new RegExp(`${WORD}$`, 'u').test(keyword) ? `(?!${WORD})` : '';
  return new RegExp(before + literal.source + after, literal.flags);
}
