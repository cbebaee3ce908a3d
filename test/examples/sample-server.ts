import { once } from 'node:events';
import { join } from 'node:path';
import { execa } from 'execa';
import { EXAMPLES } from '../../src/cli/scaffold.js';
import type { Cleanup } from '../support/harness.js';

/** Starts an example's sample server on a free port. Its first line gives its address. */
export async function startSample({ onTestFinished }: Cleanup, script: string) {
  const server = execa(process.execPath, [join(EXAMPLES, script), '0'], { reject: false, stderr: 'inherit' });
  onTestFinished(async () => {
    server.kill();
    await server;
  });
  const host = /127\.0\.0\.1:\d+/.exec(String(await once(server.stdout, 'data')))![0];
  return { host, get: async (): Promise<any> => (await fetch(`http://${host}`)).json() };
}
