// Bundles the console into dist/web/. scripts/build.mjs imports this on every build.
import { mkdirSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import writeFileAtomic from 'write-file-atomic';

const outdir = fileURLToPath(new URL('../dist/web', import.meta.url));
const { outputFiles } = await build({
  absWorkingDir: fileURLToPath(new URL('.', import.meta.url)),
  entryPoints: { console: 'src/main.tsx', index: 'index.html', icon: 'icon.svg' },
  loader: { '.html': 'copy', '.svg': 'copy' },
  outdir,
  bundle: true,
  minify: true,
  format: 'esm',
  target: ['chrome111', 'firefox115', 'safari16.4'],
  write: false,
});

mkdirSync(outdir, { recursive: true });
for (const file of outputFiles) writeFileAtomic.sync(file.path, file.text, { fsync: false });
