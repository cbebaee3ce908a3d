// The files that Errand writes beside a suite: its baseline and its recorded replies.
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { z } from 'zod';
import { ConfigError } from '../core/errors.js';
import { recordingsSchema } from '../core/eval-recording.js';
import { baselineSchema } from '../core/eval-report.js';
import { messageOf } from '../core/text.js';
import type { Suite } from './eval-suite.js';
import { parseOrExplain } from './problems.js';
import { readTextFile } from './text-file.js';

/** The most that `readTextFile` reads back. */
const MAX_BYTES = 4 * 1024 * 1024;

type Named = Pick<Suite, 'name' | 'file'>;

export interface SideFile<Value> {
  path(suite: Named): string;
  /** Undefined when there is none yet. */
  read(suite: Named): Promise<Value | undefined>;
  write(suite: Named, value: Value): Promise<void>;
}

export async function saveEvalFile(path: string, text: string): Promise<void> {
  if (Buffer.byteLength(text) > MAX_BYTES)
    throw new ConfigError(`${path} would be larger than 4 MB, and was left as it is. Split the suite in two.`);
  const { default: writeFileAtomic } = await import('write-file-atomic');
  await writeFileAtomic(path, text);
}

function sideFile<Schema extends z.ZodType>(ending: string, schema: Schema): SideFile<z.output<Schema>> {
  const path = ({ name, file }: Named): string => join(dirname(file), `${name}.${ending}.json`);
  return {
    path,
    async read(suite) {
      if (!existsSync(path(suite))) return undefined;
      const text = await readTextFile(path(suite));
      let value: unknown;
      try {
        value = JSON.parse(text);
      } catch (error) {
        throw new ConfigError(
          `${path(suite)} is not JSON (${messageOf(error)}). Mend it, or delete it and save again.`,
        );
      }
      return parseOrExplain(schema, value, () => path(suite));
    },
    write: (suite, value) => saveEvalFile(path(suite), `${JSON.stringify(value, null, 2)}\n`),
  };
}

export const baselineFile = sideFile('baseline', baselineSchema);
export const recordingsFile = sideFile('replies', recordingsSchema);
