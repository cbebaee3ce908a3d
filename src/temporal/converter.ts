import { fileURLToPath } from 'node:url';
import type { DataConverter } from '@temporalio/common';

/** A built file's path. It is the same from `src/` and from `dist/`. */
export function builtFile(name: string): string {
  return fileURLToPath(new URL(`../../dist/${name}`, import.meta.url));
}

/** Undefined, for plain JSON, unless encryption keys are set. */
export async function dataConverterOf(env: NodeJS.ProcessEnv): Promise<DataConverter | undefined> {
  if (!env.ERRAND_ENCRYPTION_KEYS) return undefined;
  const encryption = (await import('./encryption.js')).encryptionFromEnv(env);
  return (
    encryption && { payloadCodecs: [encryption.codec], failureConverterPath: builtFile('temporal/sealed-failures.js') }
  );
}
