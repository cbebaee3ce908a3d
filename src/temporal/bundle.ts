import { readFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { SEALED_FLAG } from '../core/protocol.js';

/** A built file's path. It is the same from `src/` and from `dist/`. */
export function builtFile(name: string): string {
  return fileURLToPath(new URL(`../../dist/${name}`, import.meta.url));
}

/** The prebuilt workflow bundle, set up for one worker. */
export async function workflowCode({ sealed }: { sealed: boolean }): Promise<string> {
  const code = await readFile(builtFile('workflow-bundle.js'), 'utf8');
  // The first line is the SDK's own.
  return sealed ? code.replace('\n', `\nglobalThis.${SEALED_FLAG} = true;`) : code;
}
