// A project folder with a real toolbox over it.
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { z } from 'zod';
import { allowSchema } from '../../../src/core/schemas.js';
import { createRedactor } from '../../../src/core/secrets.js';
import { fileTools } from '../../../src/tools/files/index.js';
import { readResultTool } from '../../../src/tools/results.js';
import { createToolbox } from '../../../src/tools/toolbox.js';

export const SECRET = 'tr0ub4dor-and-3-horses';

export function tool(fields: object): any {
  return {
    name: 'probe',
    description: 'A test tool.',
    input: z.object({}),
    effect: 'read',
    run: () => 'ok',
    ...fields,
  };
}

export function project(
  contents: Record<string, string | Uint8Array> = {},
  allowed: object = { read: ['data'] },
  data?: string,
) {
  const outer = realpathSync(mkdtempSync(join(tmpdir(), 'errand-tools-')));
  onTestFinished(() => rmSync(outer, { recursive: true, force: true }));
  const root = join(outer, 'project');
  mkdirSync(root);
  const write = (name: string, content: string | Uint8Array) => {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), content);
  };
  for (const [name, content] of Object.entries(contents)) write(name, content);

  const stored = new Map<string, Buffer>();
  const blobs = {
    put: async (key: string, bytes: Uint8Array) => void stored.set(key, Buffer.from(bytes)),
    get: async (key: string) => stored.get(key),
  };
  const tools = [...fileTools, readResultTool(blobs)];
  const find = (name: string) => tools.find((known) => known.name === name);
  const toolbox = createToolbox({
    root,
    data: data && join(root, data),
    blobs,
    redactor: createRedactor([SECRET]),
    find,
  });

  function scope({ key = 'run-1', user, allow = allowed, output }: any) {
    const dir = join(root, 'output', key);
    const idle = async () => {};
    return {
      run: { id: key, key, agent: 'tester', user },
      inputs: {},
      allow: allowSchema.parse(allow),
      output: { dir, pull: idle, push: idle, list: async () => readdirSync(dir), read: idle, ...output },
    };
  }
  const resolve = (which: any) => (typeof which === 'string' ? find(which) : which);
  const run = (which: any, args: any = {}, options: any = {}): Promise<any> =>
    toolbox.run(resolve(which), args, scope(options), {
      idempotencyKey: 'key-1',
      signal: new AbortController().signal,
      inlineBytes: 16 * 1024,
      ...options,
    });

  return {
    root,
    blobs,
    tools,
    toolbox,
    write,
    run,
    bytes: (name: string) => readFileSync(join(root, name)),
    text: (name: string) => readFileSync(join(root, name), 'utf8'),
    inspect: (which: any, args: any = {}, options: any = {}): Promise<any> =>
      toolbox.inspect(resolve(which), args, scope(options)),
    /** The parsed result of a call that must succeed and fit inline. */
    async value(which: any, args: any = {}, options: any = {}) {
      const outcome = await run(which, args, options);
      if (outcome.kind !== 'done' || outcome.stored) throw new Error(JSON.stringify(outcome));
      return JSON.parse(outcome.text);
    },
    /** The message of a call that must fail. */
    async refusal(which: any, args: any = {}, options: any = {}): Promise<string> {
      const outcome = await run(which, args, options);
      if (outcome.kind !== 'failed') throw new Error(JSON.stringify(outcome));
      return outcome.message;
    },
  };
}
