// Makes a fresh clone ready: its packages, the build and Temporal's CLI. It runs before any package is there, so it uses none.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));

function fail(message) {
  console.error(message);
  process.exit(1);
}

function run(command, args, options = {}) {
  const { status, error } = spawnSync(command, args, { cwd: root, stdio: ['ignore', 2, 2], ...options });
  if (status !== 0) fail(`Setup stopped: ${[command, ...args].join(' ')} failed. ${error?.message ?? 'See above.'}`);
}

function versionIn(folder) {
  const manifest = join(root, folder, 'package.json');
  return existsSync(manifest) ? JSON.parse(readFileSync(manifest, 'utf8')).version : undefined;
}

/** npm writes its own lock file in node_modules last, so an install that was cut short has none. */
function isInstalled() {
  const { packages } = JSON.parse(readFileSync(join(root, 'package-lock.json'), 'utf8'));
  return (
    existsSync(join(root, 'node_modules', '.package-lock.json')) &&
    Object.entries(packages).every(
      ([folder, { version, optional, devOptional }]) =>
        !folder || optional || devOptional || versionIn(folder) === version,
    )
  );
}

if (Number.parseInt(process.versions.node, 10) < 26)
  fail(`Errand needs Node 26 or later, and this is ${process.version}.`);

if (!isInstalled()) {
  console.error('Installing packages. This happens once.');
  // No package needs an install script, and Errand's own would only build twice.
  const args = ['ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund'];
  run('npm', args, { shell: process.platform === 'win32' });
}
run(process.execPath, [join(root, 'scripts', 'build.mjs')]);

const { findTemporalCli } = await import('../dist/temporal/embedded/binary.js');
await findTemporalCli(process.env, console.error).catch((error) => fail(error.message));
