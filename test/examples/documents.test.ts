import { expect, test } from 'vitest';
import { answer, call, type ScriptedRequest } from '../../src/testing/index.js';
import { lastResult, useExample } from './support.js';

const open = useExample('documents');

/** Quotes each document's first sentence that has the topic's first word, or for a summary a figure. */
function reader(request: ScriptedRequest) {
  const { tool, value } = (request.results.at(-1) ?? {}) as any;
  if (!tool) return call('next_documents');
  if (tool === 'write_report') {
    const unread = value.unreadable.map(({ path }: any) => path).join(', ');
    return answer(`${request.results.at(-1)!.arguments.overview}\n\nNot read: ${unread}`);
  }
  if (tool === 'read_file') {
    const { topics } = lastResult(request, 'save_notes') ?? lastResult(request, 'next_documents');
    const notes = value.files.flatMap(({ path, text }: any) =>
      topics.map((topic: string) => {
        const wanted = topic === 'summary' ? /\d/ : new RegExp(topic.split(' ')[0]!);
        const quotation = text.split(/(?<=\.) |\n|。/).find((sentence: string) => wanted.test(sentence));
        return { path, topic, finding: quotation ?? 'not stated', quotation };
      }),
    );
    return call('save_notes', { notes });
  }
  if (value.next.length > 0) return call('read_file', { paths: value.next });
  const [{ finding, path }] = request.results.at(-1)!.arguments.notes as any;
  return call('write_report', { overview: `${finding} [${path}]` });
}

test('every document of several rounds gets a row, and the unreadable ones are named', async (context) => {
  const memos = Array.from({ length: 12 }, (_, n) => [`data/memos/${n}.txt`, `Memo | <b> asks for ${100 + n} chairs.`]);
  const files = { ...Object.fromEntries(memos), 'data/empty.txt': '', 'data/broken.docx': 'PK\x03\x04 cut short' };
  const { run, outputs } = await open(context, { script: reader, files });

  const result = await run();
  expect(result).toMatchObject({ status: 'completed', verified: true });
  expect(result.answer).toContain('Not read: data/broken.docx, data/empty.txt, data/scan.pdf');
  const [read, unread] = outputs('report.md')[0]!.split('## Not read');
  expect(read!.match(/^\| data\//gm)).toHaveLength(15);
  expect(read).toContain('| data/memos/11.txt | Memo \\| \\<b> asks for 111 chairs.');
  expect(read).toContain('每月费用为3000元');
  expect(unread!.match(/^\| data\//gm)).toHaveLength(3);
});

test('clauses go into a table, and invented notes and an early report are refused', async (context) => {
  const note = { path: 'data/lease.txt', topic: 'notice period', quotation: '90 days of written notice' };
  const notes = [
    { ...note, finding: '60 days' },
    { ...note, finding: 'A month', quotation: 'one month of notice' },
  ];
  const mistakes = [call('save_notes', { notes }), call('write_report', { overview: 'Fine.' }), call('next_documents')];
  const { run, outputs, model } = await open(context, {
    script: (request) =>
      mistakes[request.step - 1] ?? reader({ ...request, results: request.results.slice(mistakes.length - 1) }),
  });

  expect(await run({ inputs: { topics: 'Notice period, liability cap' } })).toMatchObject({ verified: true });
  expect(model.requests[1]!.last).toMatch(/does not have the figure 60.*copied exactly/);
  expect(model.requests[2]!.last).toContain('still need notes');
  const [report] = outputs('report.md');
  expect(report).toContain('| Document | notice period | liability cap |');
  expect(report).toMatch(/^\| data\/hosting.html \| .*30 days.* \| .*\$7,800.* \|$/m);
  expect(report).toMatch(/^\| data\/lease.txt \| .*90 days.* \| not stated \|$/m);
});
