// Runs each example's evals as a user would, on the model in ERRAND_MODEL, OPENAI_BASE_URL and OPENAI_API_KEY.
import { existsSync } from 'node:fs';
import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { beforeAll, expect, it, onTestFinished } from 'vitest';
import { exampleNames } from '../../src/cli/scaffold.js';
import { modelConfigSchema, modelFromEnv } from '../../src/models/config.js';
import { createModel } from '../../src/models/model.js';

const root = fileURLToPath(new URL('../..', import.meta.url));
/** One case at a time, since a local server has one slot and the others would time out in its queue. */
const command = ['eval', '--sample', process.env.ERRAND_LIVE_CASES ?? '10', '--concurrency', '1'];

function errand(cwd: string, ...args: string[]) {
  return execa(process.execPath, [join(root, 'dist/cli/main.js'), ...args], {
    cwd,
    reject: false,
    stdin: 'ignore',
    stderr: ['pipe', 'inherit'],
  });
}

// A wrong address or key stops everything here, and not after each example has waited out its retries.
beforeAll(async () => {
  if (existsSync(join(root, '.env'))) process.loadEnvFile(join(root, '.env'));
  const config = modelFromEnv(process.env);
  if (!config) throw new Error('Set ERRAND_MODEL, with OPENAI_API_KEY or OPENAI_BASE_URL. See docs/models.md.');
  const outcome = await createModel('default', modelConfigSchema.parse(config), process.env).complete(
    {
      instructions: '',
      entries: [{ role: 'user', kind: 'brief', step: 0, text: 'Say OK.' }],
      tools: [],
      parallelCalls: true,
      step: 1,
    },
    { signal: new AbortController().signal },
  );
  if (outcome.kind === 'fault') throw new Error(outcome.fault.message);
}, 0);

it.each(exampleNames())('the %s example passes its evals on a real model', async (name) => {
  // The folder is kept, so that `errand -C FOLDER trace` can show what the model did.
  const folder = await mkdtemp(join(tmpdir(), `errand-live-${name}-`));
  onTestFinished(async () => void (await errand(folder, 'stop')));
  const made = await errand(folder, 'init', '--example', name);
  expect(made.exitCode, made.stderr).toBe(0);
  const { exitCode, stdout, stderr } = await errand(folder, ...command);
  console.log(`errand -C ${folder} ${command.join(' ')}\n${stdout}`);
  expect(exitCode, stderr.slice(-2000)).toBe(0);
});
