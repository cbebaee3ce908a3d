// Runs each example as a user would, on the model in ERRAND_MODEL, OPENAI_BASE_URL and OPENAI_API_KEY.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { beforeAll, expect, it, onTestFinished } from 'vitest';
import { modelConfigSchema, modelFromEnv } from '../../src/models/config.js';
import { createModel } from '../../src/models/model.js';

const root = fileURLToPath(new URL('../..', import.meta.url));
const examples = readdirSync(join(root, 'examples')).filter((name) =>
  existsSync(join(root, 'examples', name, 'agents')),
);

function errand(cwd: string, ...args: string[]) {
  return execa(process.execPath, [join(root, 'dist/cli/main.js'), ...args], {
    cwd,
    reject: false,
    stdin: 'ignore',
    stderr: ['pipe', 'inherit'],
  });
}

/** Its evals, or else the first run that its page shows. */
function commandOf(folder: string): string[] {
  if (existsSync(join(folder, 'evals'))) return ['eval'];
  const shown = /^errand (run .*)$/m.exec(readFileSync(join(folder, 'README.md'), 'utf8'))?.[1];
  if (!shown) throw new Error(`${folder} has no evals, and its page shows no "errand run".`);
  return [...shown.matchAll(/"([^"]*)"|'([^']*)'|(\S+)/g)].map((word) => word[1] ?? word[2] ?? word[3]!);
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

it.each(examples)('the %s example succeeds on a real model', async (name) => {
  // The folder is kept, so that `errand -C FOLDER trace` can show what the model did.
  const folder = await mkdtemp(join(tmpdir(), `errand-live-${name}-`));
  onTestFinished(async () => void (await errand(folder, 'stop')));
  const made = await errand(folder, 'init', '--example', name);
  expect(made.exitCode, made.stderr).toBe(0);
  const command = commandOf(folder);
  const { exitCode, stdout, stderr } = await errand(folder, ...command);
  console.log(`errand -C ${folder} ${command.join(' ')}\n${stdout}`);
  expect(exitCode, stderr.slice(-2000)).toBe(0);
});
