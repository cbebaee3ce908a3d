import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { defineTool, readDocument, ToolError, z } from 'errand';

interface Message {
  text: string;
  source: string;
}

/** A type with less than this share of the messages goes under "other". */
const RARE = 0.05;
const MAX_QUOTATION = 200;
const MESSAGE = { line: /^.*\S.*$/gm, paragraph: /(?:^.*\S.*$\r?\n?)+/gm, file: /\S[\s\S]*/g };

function* messagesIn(text: string, path: string, unit: keyof typeof MESSAGE): Generator<Message> {
  let line = 1;
  let counted = 0;
  for (const match of text.matchAll(MESSAGE[unit])) {
    line += text.slice(counted, match.index).split('\n').length - 1;
    counted = match.index;
    const isHeading = /\.md$/i.test(path) ? /^#+ .*\s*$/.test(match[0]) : /\.[ct]sv$/i.test(path) && line === 1;
    if (!isHeading || unit === 'file') yield { text: match[0].trim().replace(/\s+/g, ' '), source: `${path}:${line}` };
  }
}

/** An English keyword must start a word, so that "late" is not found in "chocolate". Chinese has no such edges. */
function patternOf(keywords: string[]): RegExp {
  const escaped = keywords.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&').replace(/^(?=\w)/, '(?<![a-z])'));
  return new RegExp(escaped.join('|'), 'i');
}

// The model names the types and code does the counting, so the counts add up however much feedback there is.
export default defineTool({
  name: 'tally_issues',
  description:
    'Sort every feedback message into the first issue type that has one of its keywords. Gives each type its count, ' +
    'share and a quotation with its source, most frequent first, with rare types and the rest under "other".',
  input: z.object({
    types: z.array(z.object({ name: z.string().min(1), keywords: z.array(z.string().trim().min(1)).min(1) })).min(1),
    folder: z.string().default('data'),
    unit: z.enum(['line', 'paragraph', 'file']).default('line').describe('What one message is, in these files'),
  }),
  effect: 'read',
  timeout: '2m',
  async run({ types, folder, unit }, { files }) {
    const patterns = types.map(({ name, keywords }) => ({ name, pattern: patternOf(keywords) }));
    const groups = new Map<string, Message[]>(types.map(({ name }) => [name, []]));
    const unmatched: Message[] = [];
    const unreadable: string[] = [];
    for (const name of (await readdir(await files.readable(folder), { recursive: true })).sort()) {
      if (/(^|[\\/])\./.test(name)) continue;
      const path = join(folder, name).replaceAll('\\', '/');
      try {
        const real = await files.readable(path);
        if ((await stat(real)).isDirectory()) continue;
        for (const message of messagesIn(await readDocument(real), path, unit)) {
          const type = patterns.find(({ pattern }) => pattern.test(message.text));
          (groups.get(type?.name ?? '') ?? unmatched).push(message);
        }
      } catch (error) {
        unreadable.push(`${path}: ${(error as Error).message}`);
      }
    }
    const total = [...groups.values()].reduce((sum, group) => sum + group.length, unmatched.length);
    if (total === 0) throw new ToolError(`There is no feedback in ${folder}. ${unreadable.join(' ')}`);

    const isCommon = ([name, group]: [string, Message[]]) =>
      group.length / total >= RARE && !/^(others?|其他)$/i.test(name);
    const common = [...groups].filter(isCommon).sort(([, a], [, b]) => b.length - a.length);
    const other = [...[...groups].filter((entry) => !isCommon(entry)).flatMap(([, group]) => group), ...unmatched];
    const rows = [...common, ['other', other] as const].flatMap(([type, group]) => {
      const [first] = group;
      if (!first) return [];
      const share = `${((100 * group.length) / total).toFixed(1)}%`;
      const quotation = [...first.text].slice(0, MAX_QUOTATION).join('');
      return [{ type, count: group.length, share, quotation, source: first.source }];
    });
    const someUnmatched = unmatched.slice(0, 10).map(({ text }) => text.slice(0, MAX_QUOTATION));
    return { rows, total: { count: total, share: '100%' }, someUnmatched, unreadable };
  },
});
