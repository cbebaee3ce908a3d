import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { showEvent } from '../../src/cli/show/event.js';
import { showRequest } from '../../src/cli/show/request.js';
import { showOutcome } from '../../src/cli/show/result.js';
import { GUTTER, quoted, safe } from '../../src/cli/terminal.js';
import type { RunResult } from '../../src/core/run.js';
import type { TraceDetail } from '../../src/core/trace.js';
import { noUsage } from '../../src/core/usage.js';

const OBEYED = /(?![\t\n])[\p{Cc}\u202a-\u202e\u2066-\u2069]/u;
const hostile = fc.string({ unit: fc.constantFrom(...'a中 \n\r\x1b[2J\x07\x08\x9b\x7f\u202e\u2028') });
const at = '2026-01-01T00:00:00Z';
const result: RunResult = {
  status: 'completed',
  reason: 'answered',
  answer: '',
  verified: true,
  checks: [],
  files: [],
  effects: [],
  usage: noUsage(),
};

function eventsWith(text: string): TraceDetail[] {
  const args = { [text]: text };
  const usage = noUsage();
  const request = {
    id: text,
    step: 1,
    tool: text,
    arguments: args,
    question: text,
    options: [text],
    why: text,
    diff: text,
  };
  return [
    { type: 'started', agent: text, user: text, task: text, key: 'k', definition: 'd' },
    {
      type: 'model',
      outcome: 'reply',
      model: text,
      text,
      calls: [{ id: text, name: text, arguments: args }],
      usage,
      contextTokens: 1,
      ms: 1,
    },
    ...[true, false].map((ok) => ({ type: 'tool' as const, callId: text, tool: text, ok, text, ms: 1 })),
    { type: 'fault', of: 'tool', name: text, kind: 'transient', attempt: 1, message: text },
    { type: 'request', request: { ...request, kind: 'approval', runId: text, openedAt: at, expiresAt: at } },
    { type: 'decision', id: text, action: 'approve', by: text, tool: text, arguments: args, edited: true, text },
    { type: 'said', text, by: text },
    { type: 'state', state: 'waiting', detail: text },
    { type: 'plan', plan: [{ text, done: false }] },
    { type: 'child', callId: text, agent: text, childId: text },
    { type: 'summary', text, replaced: 1, by: 'model' },
    {
      type: 'checks',
      passed: false,
      checks: [{ name: text, passed: false, by: 'code', message: text }],
      citations: [{ claim: text, where: text, step: 1, source: text }],
    },
    { type: 'answer', text },
    {
      type: 'ended',
      result: {
        ...result,
        message: text,
        files: [text],
        effects: [{ tool: text, arguments: args, outcome: 'unknown', by: text }],
      },
    },
  ];
}

test('no text in any event reaches the terminal as a control character', async () => {
  await fc.assert(
    fc.property(hostile, fc.constantFrom('brief', 'trace', 'full'), (text, detail) => {
      const lines = eventsWith(text).flatMap((event) =>
        showEvent({ runId: text, seq: 1, at, step: 1, ...event }, detail),
      );
      expect(lines.join('\n')).not.toMatch(OBEYED);
    }),
    { seed: 1 },
  );
});

test('JSON keeps its value when it is made safe, and quoted text cannot start a line of its own', async () => {
  await fc.assert(
    fc.property(hostile, (text) => {
      expect(JSON.parse(safe(JSON.stringify({ text })))).toEqual({ text });
      expect(
        quoted(text)
          .split('\n')
          .every((line) => line.startsWith(GUTTER)),
      ).toBe(true);
    }),
    { seed: 1 },
  );
});

test('an approver sees the whole of long arguments', () => {
  const args = { memo: 'x'.repeat(5000), to: 'the last field' };
  const shown = showRequest({
    id: 'r',
    kind: 'approval',
    step: 1,
    tool: 'pay',
    arguments: args,
    openedAt: at,
    expiresAt: null,
  });
  expect(shown).toContain('the last field');
});

test('an unchecked result says so, and no number of done effects hides one that was not', () => {
  expect(showOutcome({ ...result, verified: false })).toContain('unchecked');
  const outcomes = ['rejected', 'failed', 'unknown', ...Array(50).fill('done')] as const;
  const effects = outcomes.map((outcome) => ({ tool: 'pay', arguments: {}, outcome, by: null }));
  expect(showOutcome({ ...result, effects })).toMatch(
    /3 effects rejected, failed or unknown.*REJECTED.*FAILED.*UNKNOWN/s,
  );
});
