import { expect, it, onTestFinished } from 'vitest';
import { answer, call, type Responder, type Step, startScriptedModel } from '../../src/testing/index.js';
import { after, entryOf, modelOf, request } from './provider.js';

async function start(script: Step[] | Responder, stream = true) {
  const scripted = await startScriptedModel(script);
  onTestFinished(() => scripted.close());
  const model = modelOf({ ...scripted.config, stream });
  return {
    scripted,
    ask: (asked = request(), signal = new AbortController().signal) => model.complete(asked, { signal }),
  };
}

it.each([true, false])('plays its steps and shows a responder the results (stream: %s)', async (stream) => {
  const { scripted, ask } = await start(
    [
      call('lookup', { word: 'errand' }),
      ({ results }) => answer(`😀 ${results[0]?.arguments.word}:\n${results[0]?.value}`),
    ],
    stream,
  );
  expect(entryOf(await ask(after(entryOf(await ask())))).text).toBe('😀 errand:\na short trip');
  expect(scripted.requests[1]).toMatchObject({
    step: 2,
    instructions: 'Be brief.',
    task: 'Define "errand".',
    last: 'a short trip',
    tools: ['lookup'],
  });
  scripted.assertDone();
});

it('fails on an unused step and on an extra call', async () => {
  const { scripted, ask } = await start([{ status: 503 }]);
  expect(() => scripted.assertDone()).toThrow('only 0 were used');
  expect(await ask()).toMatchObject({ fault: { kind: 'transient' } });
  expect(await ask()).toMatchObject({ fault: { kind: 'permanent' } });
  expect(() => scripted.assertDone()).toThrow('got call 2');
});

it('keeps what a responder throws', async () => {
  const { scripted, ask } = await start(() => {
    throw new Error('Wrong prompt');
  });
  expect(await ask()).toMatchObject({ fault: { message: expect.stringContaining('Wrong prompt') } });
  expect(() => scripted.assertDone()).toThrow('Wrong prompt');
});

it('tells a responder when its caller goes', async () => {
  const caller = new AbortController();
  const { scripted, ask } = await start(() => {
    caller.abort();
    return { text: 'Late', delayMs: 60_000 };
  });
  await expect(ask(request(), caller.signal)).rejects.toThrow();
  await expect.poll(() => scripted.requests[0]?.signal.aborted).toBe(true);
});
