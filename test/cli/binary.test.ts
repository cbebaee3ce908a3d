import { chmodSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { findTemporalCli } from '../../src/temporal/embedded/binary.js';
import { makeProject } from './support.js';

async function machine(programs: Record<string, string>) {
  const { root } = await makeProject(programs);
  for (const path of Object.keys(programs)) chmodSync(join(root, path), 0o755);
  return { root, env: { PATH: join(root, 'bin'), XDG_CACHE_HOME: join(root, 'cache') } };
}

describe.skipIf(process.platform === 'win32')("Temporal's CLI", () => {
  test('is taken from ERRAND_TEMPORAL_CLI, then the PATH, then an earlier install', async () => {
    const { root, env } = await machine({ named: '', 'bin/temporal': '', 'cache/errand/temporal': '' });
    expect(await findTemporalCli({ ...env, ERRAND_TEMPORAL_CLI: join(root, 'named') })).toBe(join(root, 'named'));
    expect(await findTemporalCli(env)).toBe(join(root, 'bin/temporal'));
    rmSync(join(root, 'bin/temporal'));
    expect(await findTemporalCli(env)).toBe(join(root, 'cache/errand/temporal'));
  });

  test('is not looked for elsewhere when ERRAND_TEMPORAL_CLI is wrong', async () => {
    const { root, env } = await machine({ 'bin/temporal': '' });
    await expect(findTemporalCli({ ...env, ERRAND_TEMPORAL_CLI: join(root, 'gone') })).rejects.toThrow(/not a program/);
  });

  test("is installed by a conda-family tool into the user's cache, with nothing else left there", async () => {
    const conda =
      '#!/bin/sh\nPATH=/bin:/usr/bin\nmkdir -p "$4/bin" && echo "$*" > "$4/bin/temporal" && chmod +x "$4/bin/temporal"';
    const { root, env } = await machine({ 'bin/micromamba': conda });
    const said: string[] = [];
    const path = await findTemporalCli(env, (line) => said.push(line));
    expect(path).toBe(join(root, 'cache/errand/temporal'));
    expect(readdirSync(join(root, 'cache/errand'))).toEqual(['temporal']);
    expect(said).toEqual([expect.stringContaining('conda-forge')]);
  });
});
