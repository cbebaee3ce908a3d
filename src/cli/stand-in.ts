// The demo's scripted model. It knows a grocery shop's usual complaints, and takes all else from the tool results.
import { answer, call, type Reply, type ScriptedRequest } from '../testing/index.js';

const TYPES = [
  { name: 'Refunds', keywords: ['refund', 'charged', '退款'] },
  { name: 'Late or lost delivery', keywords: ['deliver', 'late', '配送', '迟到'] },
  { name: 'Damaged goods', keywords: ['damaged', 'broken', 'crushed', '破损', '压坏'] },
  { name: 'App faults', keywords: ['crash', 'freeze', '闪退', '卡死'] },
  { name: 'Coupons', keywords: ['coupon', '优惠券'] },
];
const KEYWORDS = ['delivery', '配送', 'refund', '退款', 'crash', '闪退'];

interface Tally {
  rows: { type: string; count: number; share: string; quotation: string; source: string }[];
  total: { count: number; share: string };
  unreadable: string[];
}

function overviewOf({ rows, total }: Tally): string {
  const top = rows.slice(0, 3).map(({ type, count, share }) => `${type} (${count}, ${share})`);
  return `Of ${total.count} messages, the largest groups are: ${top.join(', ')}.`;
}

function row(...cells: (string | number)[]): string {
  return `| ${cells.map((cell) => String(cell).replaceAll('|', '\\|')).join(' | ')} |`;
}

function reportOf(tally: Tally, counts: Record<string, number>): string {
  return [
    '# Customer feedback',
    `\n## Overview\n\n${overviewOf(tally)}`,
    '\n## Issue types\n',
    row('Type', 'Count', 'Share', 'Quotation', 'Source'),
    '|---|---:|---:|---|---|',
    ...tally.rows.map(({ type, count, share, quotation, source }) => row(type, count, share, `“${quotation}”`, source)),
    row('Total', tally.total.count, tally.total.share, '', ''),
    '\n## Keywords\n',
    row('Keyword', 'Count'),
    '|---|---:|',
    ...Object.entries(counts).map(([keyword, count]) => row(keyword, count)),
    ...(tally.unreadable.length > 0 ? ['\n## Files not read\n', ...tally.unreadable.map((line) => `- ${line}`)] : []),
    '',
  ].join('\n');
}

export function standIn({ results }: ScriptedRequest): Reply {
  const got = <Value>(tool: string): Value | undefined =>
    results.find((result) => result.tool === tool)?.value as Value | undefined;
  const listed = got<{ files?: { path: string }[] }>('list_files');
  const tally = got<Tally | string>('tally_issues');
  const counted = got<{ counts?: Record<string, number> }>('count_keywords');
  if (!listed) return { text: 'First, the files.', ...call('list_files', { path: 'data' }) };
  if (!listed.files?.length) return { refusal: 'There are no files in the data folder.' };
  if (!got('read_file')) return call('read_file', { paths: listed.files.slice(0, 20).map(({ path }) => path) });
  if (!tally) {
    const calls = [
      { name: 'tally_issues', arguments: { types: TYPES } },
      { name: 'count_keywords', arguments: { paths: ['data'], keywords: KEYWORDS } },
    ];
    return { text: 'I will sort the messages by issue type, and count the keywords.', calls };
  }
  if (typeof tally === 'string' || !tally.rows) return { refusal: `The tally failed: ${JSON.stringify(tally)}` };
  if (!got('write_file'))
    return call('write_file', { path: 'report.md', content: reportOf(tally, counted?.counts ?? {}) });
  return answer(overviewOf(tally));
}
