import { cpSync, existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { standIn } from '../../src/cli/stand-in.js';
import { makeProject, REPOSITORY } from './support.js';

/** A repository of the working tree as it is, so that what is not committed yet is tested too. */
async function snapshot() {
  const { root } = await makeProject();
  const { stdout } = await execa('git', ['ls-files', '-zco', '--exclude-standard'], { cwd: REPOSITORY });
  for (const path of stdout.split('\0').filter((each) => each && existsSync(join(REPOSITORY, each)))) {
    cpSync(join(REPOSITORY, path), join(root, path));
  }
  const git = (...args: string[]) =>
    execa('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.com', ...args], { cwd: root });
  await git('init');
  await git('add', '.');
  await git('commit', '-m', 'Snapshot');
  return root;
}

const SOURCES = {
  'npm pack': async () => {
    const { root } = await makeProject();
    await execa('npm', ['pack', '--pack-destination', root], { cwd: REPOSITORY });
    return join(root, readdirSync(root)[0]!);
  },
  'a git URL': async () => `git+${pathToFileURL(await snapshot())}`,
};

// Each installs every dependency from the registry, which takes minutes.
describe.runIf(process.env.CI)('installed elsewhere', () => {
  test.for(Object.entries(SOURCES))(
    'from %s, it makes a project and runs it',
    { timeout: 600_000 },
    async ([, source]) => {
      const host = await makeProject({ 'package.json': '{"private": true}' });
      await execa('npm', ['install', '--prefer-offline', '--no-audit', '--no-fund', await source()], {
        cwd: host.root,
      });
      const errand = join(host.root, 'node_modules/.bin/errand');

      const project = await makeProject({}, standIn);
      const init = await project.start(errand, ['init', '--example', 'feedback']);
      expect(init.exitCode, init.stderr).toBe(0);
      const run = await project.start(errand, ['run', 'feedback', '--json']);
      expect(run.exitCode, run.stderr).toBe(0);
      expect(JSON.parse(run.stdout)).toMatchObject({ verified: true, files: [expect.stringMatching(/report\.md$/)] });
      expect(readdirSync(join(host.root, 'node_modules/errand/examples/feedback'))).not.toContain('.errand');
    },
  );
});
