import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, it } from 'vitest';
import { type Answer, after, entryOf, says, sends, startProvider } from './provider.js';

const folder =
  process.env.ERRAND_TEST_RECORDINGS ?? fileURLToPath(new URL('../../../shared/provider-replies', import.meta.url));
const names = existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith('.json')) : [];
const provider = await startProvider();

const CLASSES = { transient: 'retry', rate_limit: 'retry', permanent: 'fatal', overflow: 'context_overflow' };

/** In pieces that split lines and characters, as a network does. */
function inPieces({ status, headers, body }: any): Answer {
  return (response) => {
    response.writeHead(status, headers);
    const bytes = Buffer.from(body);
    for (let start = 0; start < bytes.length; start += 97) response.write(bytes.subarray(start, start + 97));
    response.end();
  };
}

describe('recorded provider replies', () => {
  if (names.length === 0) it.skip(`need recordings in ${folder}`, () => {});

  it.each(names)('%s gives what is expected', async (name) => {
    const recording = JSON.parse(readFileSync(join(folder, name), 'utf8'));
    const wanted = recording.expect;
    const settings = { api: recording.api, stream: recording.stream };
    const model = provider.model(settings);
    let streamed = '';
    const outcome = await provider.ask(inPieces(recording), model, undefined, (text) => {
      streamed += text;
    });
    if (outcome.kind === 'fault') return expect(CLASSES[outcome.fault.kind], outcome.fault.message).toBe(wanted.error);
    if (wanted.error) return expect(`model_${outcome.kind}`).toBe(wanted.error);

    const { inputTokens, outputTokens } = wanted;
    if (inputTokens !== null) expect(outcome.usage).toMatchObject({ inputTokens, outputTokens });
    expect(streamed).toBe(wanted.text ?? '');
    if (wanted.refusal) return expect(outcome).toMatchObject({ kind: 'refusal', message: wanted.refusal });
    if (wanted.truncated || (wanted.text === null && wanted.toolCalls.length === 0)) {
      const message = expect.stringContaining(wanted.truncated ? 'cut off' : 'empty');
      return expect(outcome).toMatchObject({ kind: 'mistake', message });
    }

    const entry = entryOf(outcome);
    expect(entry.text).toBe(wanted.text ?? '');
    expect(entry.calls.map((call) => ({ name: call.name, arguments: call.arguments }))).toEqual(wanted.toolCalls);
    expect(new Set(entry.calls.map(({ id }) => id).filter(Boolean)).size).toBe(entry.calls.length);

    await provider.ask(sends('', 500), model, after(entry));
    const { messages, input } = provider.last().body;
    for (const field of wanted.echo) {
      const echoed = (messages ?? input).some((item: any) => item[field] || item.type === field);
      expect(echoed, `${field} goes back`).toBe(true);
    }
    await provider.ask(says('Fine.'), provider.model({ ...settings, model: 'another' }), after(entry));
    expect(JSON.stringify(provider.last().body)).not.toMatch(/"(reasoning\w*|encrypted_content|phase|extra_content)":/);
  });
});
