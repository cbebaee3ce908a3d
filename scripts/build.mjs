// Compiles src/ into dist/ and prebuilds the workflow bundle. `--types` also writes declarations.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { globSync } from 'tinyglobby';
import writeFileAtomic from 'write-file-atomic';

const root = fileURLToPath(new URL('..', import.meta.url));
const dist = join(root, 'dist');

/** Unchanged files are left alone, and no file is ever half written, so a running worker is not disturbed. */
function emit(path, text) {
  if (existsSync(path) && readFileSync(path, 'utf8') === text) return;
  mkdirSync(dirname(path), { recursive: true });
  writeFileAtomic.sync(path, text, { fsync: false, mode: text.startsWith('#!') ? 0o755 : 0o644 });
}

async function compile() {
  const { outputFiles } = await build({
    absWorkingDir: root,
    entryPoints: globSync('src/**/*.ts', { cwd: root, ignore: '**/*.d.ts' }),
    outbase: 'src',
    outdir: dist,
    format: 'esm',
    platform: 'node',
    target: 'node26',
    write: false,
  });
  for (const file of outputFiles) emit(file.path, file.text);
}

async function bundleWorkflows() {
  const sources = globSync(['dist/{workflows,core}/**/*.js', 'package.json', 'scripts/build.mjs'], {
    cwd: root,
  }).sort();
  const hash = createHash('sha256');
  for (const source of sources) hash.update(readFileSync(join(root, source)));
  const digest = hash.digest('hex');
  const stamp = join(dist, 'workflow-bundle.sha256');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === digest) return;
  const { bundleWorkflowCode, DefaultLogger } = await import('@temporalio/worker');
  const { code } = await bundleWorkflowCode({
    workflowsPath: join(dist, 'workflows/index.js'),
    payloadConverterPath: join(dist, 'workflows/payload-converter.js'),
    failureConverterPath: join(dist, 'workflows/failure-converter.js'),
    // Workflow modules keep no state of their own, so all runs share one copy.
    preloadModules: [join(dist, 'workflows/index.js')],
    // A worker parses the source map at every start.
    webpackConfigHook: (config) => ({ ...config, devtool: 'inline-nosources-cheap-source-map' }),
    logger: new DefaultLogger('WARN'),
  });
  emit(join(dist, 'workflow-bundle.js'), code);
  emit(stamp, digest);
}

await compile();
if (existsSync(join(dist, 'workflows/index.js'))) await bundleWorkflows();
if (existsSync(join(root, 'web/build.mjs'))) await import('../web/build.mjs');
if (process.argv.includes('--types')) {
  execFileSync(process.execPath, [join(root, 'node_modules/typescript/bin/tsc'), '--emitDeclarationOnly'], {
    cwd: root,
    stdio: 'inherit',
  });
}
