import type { CheckFunction } from 'errand';

interface Tally {
  rows: { type: string; count: number; share: string; source: string }[];
}

/** The report's table must be the last tally, row for row: no type dropped, reordered or given another's figures. */
const check: CheckFunction = async ({ calls, readFile }) => {
  let tally: Tally | undefined;
  for await (const call of calls())
    if (call.tool === 'tally_issues' && call.ok) tally = call.result as unknown as Tally;
  if (!tally) return 'The issue types were never counted. Call tally_issues, and build the table from its rows.';

  const section = /^#+ *Issue types.*$([\s\S]*?)(?=^#|$(?![\s\S]))/im.exec((await readFile('report.md')) ?? '');
  const lines = (section?.[1] ?? '').split('\n').filter((line) => line.includes('|'));
  for (const [index, { type, count, share, source }] of tally.rows.entries()) {
    const line = lines[index + 2] ?? '';
    const cells = line.split('|').map((cell) => cell.replaceAll('*', '').trim().toLowerCase());
    if ([type.toLowerCase(), String(count), share].every((cell) => cells.includes(cell)) && line.includes(source))
      continue;
    return `Row ${index + 1} of "Issue types" must be: | ${type} | ${count} | ${share} | its quotation | ${source} |`;
  }
  return true;
};

export default check;
