// The one way to copy an example and run it: `useExample('lookup')` at the top of a test file.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { globSync } from 'tinyglobby';
import { EXAMPLES } from '../../src/cli/scaffold.js';
import type { RunInput } from '../../src/core/run.js';
import type { ScriptedRequest } from '../../src/testing/index.js';
import { type Cleanup, type StageOptions, useTemporal } from '../support/harness.js';

export interface ExampleOptions extends Pick<StageOptions, 'script' | 'env' | 'files' | 'worker'> {
  /** Changes the copy's text files, as a user would to point it at another system. */
  edit?: Record<string, (text: string) => string>;
}

/** What `errand init --example NAME` copies. */
export function exampleFiles(name: string): Record<string, string | Uint8Array> {
  const cwd = join(EXAMPLES, name);
  const paths = globSync('**', { cwd, dot: true, ignore: ['.errand/**', 'output/**', '.env', '**/node_modules/**'] });
  return Object.fromEntries(paths.map((path) => [path, readFileSync(join(cwd, path))]));
}

/** The parsed results of one tool so far, oldest first. */
export function resultsOf({ results }: Pick<ScriptedRequest, 'results'>, tool: string): any[] {
  return results.filter((result) => result.tool === tool).map((result) => result.value);
}

/** The parsed result of a tool's latest call. */
export function lastResult(request: Pick<ScriptedRequest, 'results'>, tool: string): any {
  return resultsOf(request, tool).at(-1);
}

/**
 * Starts Temporal for the file. `open(context, options)` then copies the example and gives the harness's stage on it,
 * whose `run` and `start` default to the agent named as the example and to that agent's own task.
 */
export function useExample(name: string) {
  const temporal = useTemporal();
  return async function open(context: Cleanup, { edit = {}, ...options }: ExampleOptions) {
    const files = { ...exampleFiles(name), ...options.files };
    for (const [path, change] of Object.entries(edit)) {
      const before = Buffer.from(files[path] ?? '').toString();
      files[path] = change(before);
      if (files[path] === before) throw new Error(`The edit changed nothing in ${path}.`);
    }
    const stage = await temporal.stage(context, { ...options, files, folder: true });
    const inputOf = (input: Partial<RunInput>) => ({ agent: name, task: undefined, ...input });
    return {
      ...stage,
      run: (input: Partial<RunInput> = {}) => stage.run(inputOf(input)),
      start: (input: Partial<RunInput> = {}, id?: string) => stage.start(inputOf(input), id),
      /** Waits for the run's next request, decides it, and returns it. */
      async settle(id: string, decision: { action: 'approve' | 'reject' } | { action: 'answer'; text: string }) {
        const request = (await stage.pending(id))[0]!;
        const reply = await stage.client.decide(id, { id: request.id, by: 'tester', ...decision });
        if (!reply.accepted) throw new Error(reply.reason);
        return request;
      },
      /** The text of a file in the copy. */
      read: (path: string) => readFileSync(join(stage.root, path), 'utf8'),
      /** The texts of the files with this name in the runs' output folders. */
      outputs: (file: string) =>
        globSync(`output/*/${file}`, { cwd: stage.root, absolute: true }).map((path) => readFileSync(path, 'utf8')),
    };
  };
}
