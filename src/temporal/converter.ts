import type { DataConverter } from '@temporalio/common';
import { builtFile } from './bundle.js';

/** Undefined, for plain JSON, unless encryption keys are set. */
export async function dataConverterOf(env: NodeJS.ProcessEnv): Promise<DataConverter | undefined> {
  if (!env.ERRAND_ENCRYPTION_KEYS) return undefined;
  const encryption = (await import('./encryption.js')).encryptionFromEnv(env);
  return (
    encryption && { payloadCodecs: [encryption.codec], failureConverterPath: builtFile('temporal/sealed-failures.js') }
  );
}
