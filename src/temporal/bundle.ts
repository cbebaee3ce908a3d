import { readFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { SEALED_FLAG } from '../core/protocol.js';

/** A built file's path. It is the same from `src/` and from `dist/`. */
export function builtFile(name: string): string {
  return fileURLToPath(new URL(`../../dist/${name}`, import.meta.url));
}

/** The prebuilt workflow bundle, set up for one worker. */
export async function workflowCode({ sealed, stacks }: { sealed: boolean; stacks: boolean }): Promise<string> {
  const prelude = [
    sealed && `globalThis.${SEALED_FLAG} = true;`,
    // The SDK takes a stack trace for every promise that a workflow makes, which costs more than the workflow's own
    // code. The trace and `status` say where a run stands, so stacks are kept only for debugging Errand itself.
    !stacks && 'Error.stackTraceLimit = undefined;',
  ];
  // The first line is the SDK's own.
  return (await readFile(builtFile('workflow-bundle.js'), 'utf8')).replace(
    '\n',
    `\n${prelude.filter(Boolean).join('')}`,
  );
}
