import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import type { Entry } from '../../src/core/transcript.js';
import { BRIEF, delta, request, says, sends, sse, startProvider } from './provider.js';

const provider = await startProvider();
const models = (['chat', 'chat', 'responses', 'responses', 'json'] as const).map((api, index) => ({
  api,
  mark: `own-${index}`,
  model: provider.model({ api, model: `model-${index}` }),
}));

const text = fc.oneof(
  fc.constantFrom('', ' ', 'Hello', 'half \ud83d', '"\\'),
  fc.string({ unit: 'binary', maxLength: 8 }),
);
const call = fc.record({
  id: fc.constantFrom('', undefined, '0', 'call_1', 'functions.a:0', 'x'.repeat(80)),
  name: fc.constantFrom('lookup', 'lookup', 'lookup', 'no such.tool', 'n'.repeat(99), ''),
  arguments: fc.oneof(
    {
      weight: 6,
      arbitrary: fc
        .dictionary(fc.string(), fc.oneof(text, fc.integer()), { maxKeys: 2 })
        .map((value) => JSON.stringify(value)),
    },
    { weight: 1, arbitrary: fc.constantFrom('', 'null', '{"a":"x', '[]') },
  ),
});
const step = fc.record({
  by: fc.constantFrom(...models.keys()),
  text,
  calls: fc.array(call, { maxLength: 3 }),
  ending: fc.constantFrom('whole', 'whole', 'streamed', 'streamed', 'length', 'cut', 'error', 'noise'),
  noise: fc.jsonValue({ maxDepth: 2 }),
  /** What the workflow then does: it may answer some calls twice or never, interrupt, or summarise. */
  results: fc.array(fc.nat(2), { maxLength: 4 }),
  interrupt: fc.boolean(),
  forget: fc.oneof({ weight: 5, arbitrary: fc.constant(0) }, { weight: 1, arbitrary: fc.nat(4) }),
});

function answerFor({ by, text, calls, ending, noise }: any) {
  const { api, mark } = models[by]!;
  if (ending === 'error') return sends({ error: noise }, 503);
  if (ending === 'noise')
    return sends({
      status: noise,
      output: [noise],
      usage: noise,
      choices: [{ message: { content: noise, tool_calls: noise } }],
    });
  if (api === 'responses') {
    const output = [
      { type: 'reasoning', id: 'rs', encrypted_content: mark },
      { type: 'message', id: 'msg', content: [{ type: 'output_text', text }] },
      ...calls.map(({ id, ...called }: any) => ({ type: 'function_call', id: mark, call_id: id, ...called })),
    ];
    if (ending === 'whole' || ending === 'length')
      return sends({ status: ending === 'whole' ? 'completed' : 'incomplete', output });
    const events = output.map((item, index) => ({ type: 'response.output_item.done', output_index: index, item }));
    return sends(sse(...events, ...(ending === 'cut' ? [] : [{ type: 'response.completed' }])));
  }
  const message =
    api === 'json'
      ? { content: `${text} [${calls.map((one: any) => `{"action":"${one.name}","params":${one.arguments}}`)}]` }
      : {
          content: text,
          reasoning: mark,
          tool_calls: calls.map(({ id, ...called }: any, index: number) => ({ id, index, function: called, mark })),
        };
  if (ending === 'whole' || ending === 'length') return says(message, ending === 'whole' ? 'stop' : 'length');
  return sends(sse(delta(message), ...(ending === 'cut' ? [] : [delta({}, 'stop')])));
}

function expectWellFormed(body: any, api: string) {
  const items: any[] = body.messages ?? body.input;
  const ids = new Set<string>();
  const unanswered: string[] = [];
  for (const item of items) {
    if (item.role === 'tool' || item.type === 'function_call_output') {
      expect(item.tool_call_id ?? item.call_id).toBe(unanswered.shift());
      continue;
    }
    const calls = item.type === 'function_call' ? [{ id: item.call_id, function: item }] : (item.tool_calls ?? []);
    if (item.type !== 'function_call') expect(unanswered).toEqual([]);
    if (item.role && calls.length === 0) expect(item.content[0].text ?? item.content).toMatch(/\S/);
    for (const { id, function: called } of calls) {
      expect(id && !ids.has(id)).toBe(true);
      ids.add(id);
      unanswered.push(id);
      expect(called.name).toMatch(/^[\w-]{1,64}$/);
      expect(JSON.parse(called.arguments)).toBeTypeOf('object');
      expect(called.arguments).toMatch(/^\{/);
    }
  }
  expect(unanswered).toEqual([]);
  expect(JSON.stringify(body)).not.toMatch(/\\ud[89a-f]/);
  if (api === 'json') expect(items.every((item, index) => item.role !== items[index + 1]?.role)).toBe(true);
  else for (const tool of body.tools) expect((tool.function ?? tool).strict).toBe(false);
  return ids.size;
}

it('any sequence of replies and faults yields only well-formed requests', async () => {
  let callsSent = 0;
  const property = fc.property(fc.array(step, { minLength: 3, maxLength: 10 }), async (steps) => {
    const entries: Entry[] = [BRIEF];
    for (const [index, one] of steps.entries()) {
      const { api, mark, model } = models[one.by]!;
      const outcome = await provider.ask(answerFor(one), model, request([...entries], { step: index + 1 }));
      const { body } = provider.last();
      callsSent += expectWellFormed(body, api);
      expect(JSON.stringify(body).replaceAll(mark, '')).not.toContain('own-');
      expect(JSON.stringify(outcome)).not.toContain('Could not use');
      if (['length', 'cut', 'error'].includes(one.ending)) expect(outcome.kind).not.toBe('reply');

      if (outcome.kind === 'reply') entries.push(outcome.entry);
      if (outcome.kind === 'mistake')
        entries.push({ role: 'user', kind: 'notice', step: index, text: outcome.message });
      if (one.interrupt) entries.push({ role: 'user', kind: 'person', step: index, text: one.text });
      for (const which of one.results) {
        const callId = (outcome.kind === 'reply' && outcome.entry.calls[which]?.id) || 'gone';
        entries.push({ role: 'tool', step: index, callId, tool: 'lookup', ok: true, text: one.text });
      }
      entries.splice(1, one.forget);
    }
  });
  await fc.assert(property, { seed: 3, numRuns: Number(process.env.ERRAND_TEST_RUNS ?? 120) });
  expect(callsSent).toBeGreaterThan(100);
});
