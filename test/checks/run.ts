import { mkdir, mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { checkSchema } from '../../src/checks/spec.js';
import { type VerifyInput, verify } from '../../src/checks/verify.js';
import type { Entry, UserKind } from '../../src/core/transcript.js';

let calls = 0;

/** One step: a call and its result. */
export function used(tool: string, args: any, result: unknown, more: object = {}): Entry[] {
  const id = `call-${++calls}`;
  const text = typeof result === 'string' ? result : JSON.stringify(result);
  return [
    { role: 'assistant', step: 1, text: '', calls: [{ id, name: tool, arguments: args }] },
    { role: 'tool', step: 1, callId: id, tool, ok: true, text, ...more },
  ];
}

export function said(kind: UserKind, text: string): Entry[] {
  return [{ role: 'user', kind, step: 1, text }];
}

export function toolNamed(name: string): VerifyInput['tools'][number] {
  const acts = /write|edit|send|post|create|add|update|set_|cancel|refund|book|delete|restart|roll|run|http|remember/;
  return { name, effect: acts.test(name) ? 'write' : 'read', control: name === 'hand_off' ? name : undefined };
}

export interface Run extends Partial<Omit<VerifyInput, 'checks'>> {
  steps?: Entry[][];
  /** The model wrote these to the output folder in its last steps. */
  files?: Record<string, string>;
  /** These were in the project folder. */
  project?: Record<string, string>;
  checks?: unknown[];
}

/** Verifies an answer in a project folder of its own. */
export async function verdictOf(
  answer: string,
  { steps = [], files = {}, project = {}, checks = [], ...rest }: Run = {},
) {
  const hasFiles = Object.keys({ ...files, ...project }).length > 0;
  const root = hasFiles ? await mkdtemp(join(tmpdir(), 'errand-checks-')) : join(tmpdir(), 'errand-checks-none');
  const dir = join(root, 'output', 'run');
  const writes = Object.entries(files).map(([path, content]) => used('write_file', { path, content }, { path }));
  for (const [base, texts] of [
    [dir, files],
    [root, project],
  ] as const) {
    for (const [name, text] of Object.entries(texts)) {
      await mkdir(dirname(join(base, name)), { recursive: true });
      await writeFile(join(base, name), text);
    }
  }
  const unused = () => Promise.reject(new Error('not expected in this test'));
  try {
    return await verify({
      ...{
        answer,
        root,
        task: 'Do the work.',
        inputs: {},
        instructions: 'Be useful.',
        acceptance: [],
        grounding: true,
        tools: [],
        chat: false,
      },
      checks: checks.map((check) => checkSchema.parse(check)),
      async *entries() {
        for (const [index, entries] of [...steps, ...writes].entries()) {
          for (const entry of entries) yield { ...entry, step: index + 1 };
        }
      },
      blobs: { get: unused, put: unused },
      output: {
        dir,
        async pull() {},
        async push() {},
        list: async () => (hasFiles ? readdir(dir).catch(() => []) : []),
        read: (name) => readFile(join(dir, name)),
      },
      ...{ runCommand: unused, findFunction: unused, judge: unused, signal: new AbortController().signal },
      ...rest,
    });
  } finally {
    if (hasFiles) await rm(root, { recursive: true });
  }
}

/** Everything that would go back to the model; empty when the answer passes. */
export async function complaints(answer: string, run?: Run) {
  const { checks } = await verdictOf(answer, run);
  return checks.flatMap((check) => (check.passed ? [] : [check.message])).join('\n');
}
