import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, parse as parsePath } from 'node:path';
import { execa } from 'execa';
import { globSync } from 'tinyglobby';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { agentSchema } from '../../src/project/agent.js';
import { answer, call, startScriptedModel } from '../../src/testing/index.js';
import { tempFolder } from '../support/harness.js';

const root = join(import.meta.dirname, '../..');
const pages = globSync(['*.md', 'docs/*.md', 'examples/*/README.md'], { cwd: root });
const read = (page: string) => readFileSync(join(root, page), 'utf8');
const blocks = (page: string, language: string) =>
  [...read(page).matchAll(new RegExp(`^\`\`\`${language}\\n(.*?)^\`\`\``, 'gms'))].map(([, code]) => code!);

test("the docs' TypeScript compiles against the public exports", (t) => {
  const samples = pages.flatMap((page) =>
    blocks(page, 'ts').map((code, at) => [`${page.replace(/\W/g, '-')}-${at}.mts`, code]),
  );
  const paths = { errand: [join(root, 'src/index.ts')], 'errand/testing': [join(root, 'src/testing/index.ts')] };
  const compilerOptions = {
    ...JSON.parse(read('tsconfig.json')).compilerOptions,
    paths,
    noEmit: true,
    declaration: false,
    rootDir: parsePath(root).root,
  };
  const folder = tempFolder(t, {
    ...Object.fromEntries(samples),
    'tsconfig.json': JSON.stringify({ compilerOptions, include: ['*.mts', join(root, 'src/**/*.d.ts')] }),
  });
  symlinkSync(join(root, 'node_modules'), join(folder, 'node_modules'), 'junction');
  expect(samples.length).toBeGreaterThan(5);
  const compile = () =>
    execFileSync(process.execPath, [join(root, 'node_modules/typescript/bin/tsc')], {
      cwd: folder,
      encoding: 'utf8',
      stdio: 'pipe',
    });
  expect(complaintsOf(compile)).toBe('');
});

function complaintsOf(run: () => string) {
  try {
    return run();
  } catch (error: any) {
    return error.stdout || error.message;
  }
}

test('every whole agent in the docs is valid', () => {
  const agents = pages.flatMap((page) => blocks(page, 'yaml')).filter((code) => /^instructions:/m.test(code));
  expect(agents.length).toBeGreaterThan(2);
  for (const code of agents) expect(agentSchema.safeParse(parse(code)).error?.message, code).toBeUndefined();
});

test('every link between pages leads to a file and a heading', () => {
  const anchors = (page: string) =>
    [...read(page).matchAll(/^#+ (.+)$/gm)].map(([, title]) =>
      title!
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = pages.flatMap((page) =>
    [
      ...read(page)
        .replace(/^```.*?^```/gms, '')
        .matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g),
    ].flatMap(([link, file, anchor]) => {
      const target = file ? join(dirname(page), file) : page;
      return existsSync(join(root, target)) && (!anchor || anchors(target).includes(anchor)) ? [] : `${page}: ${link}`;
    }),
  );
  expect(broken).toEqual([]);
});

// `npm run demo` has a test of its own, and `npm test` is what is running.
test.skipIf(process.platform === 'win32')("the README's commands make a project and run it", async (t) => {
  const model = await startScriptedModel([
    call('list_files', { path: 'data' }),
    answer('Your list is in the data folder.'),
  ]);
  t.onTestFinished(() => model.close());
  const folder = tempFolder(t);
  mkdirSync(join(folder, 'bin'));
  writeFileSync(
    join(folder, 'bin/errand'),
    `#!/bin/sh\nexec "${process.execPath}" "${join(root, 'dist/cli/main.js')}" "$@"\n`,
    { mode: 0o755 },
  );
  const [, commands] = blocks('README.md', 'sh');
  // Where the reader adds a key, the test points the project at the scripted model.
  const script = commands!.replace(
    /^cd .*$/m,
    (line) => `${line}\necho '${JSON.stringify({ models: { default: model.config } })}' > errand.yaml`,
  );
  const { stdout } = await execa('sh', ['-ec', script], {
    cwd: folder,
    env: { PATH: `${folder}/bin:${process.env.PATH}` },
  });
  expect(stdout).toMatch(/Your list is in the data folder.*assistant/s);
  model.assertDone();
});
