// A project folder with the real toolbox, and loopback servers: shared by the tests of all connections.
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { allowSchema } from '../../../src/core/schemas.js';
import { createRedactor } from '../../../src/core/secrets.js';
import { storageConfigSchema } from '../../../src/storage/config.js';
import { openStorage } from '../../../src/storage/storage.js';
import { createToolbox } from '../../../src/tools/toolbox.js';

export function folder(files = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'errand-test-')));
  for (const [name, text] of Object.entries<string>(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), text);
  }
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  return root;
}

/** Calls tools as a run does. A finished call's parsed result is its `value`. */
export function caller(root, { tools, secrets }, defaults = {}) {
  const storage = openStorage(storageConfigSchema.parse(undefined), root, {});
  onTestFinished(() => storage.close());
  const find = (name) => tools.find((tool) => tool.name === name);
  const toolbox = createToolbox({ root, blobs: storage.blobs, redactor: createRedactor(secrets), find });
  const scope = ({ allow = defaults, user = undefined, id = 'r1' }) => ({
    run: { id, key: id, agent: 'a', user },
    inputs: {},
    allow: allowSchema.parse(allow),
    output: storage.output(id),
  });
  return {
    inspect: (name, args = {}, options = {}): Promise<any> => toolbox.inspect(find(name), args, scope(options)),
    async run(name, args = {}, options: any = {}) {
      const { signal = new AbortController().signal } = options;
      const attempt = { idempotencyKey: 'key-1', signal, inlineBytes: 2 ** 22 };
      const outcome: any = await toolbox.run(find(name), args, scope(options), attempt);
      return { ...outcome, value: outcome.text?.startsWith('{') ? JSON.parse(outcome.text) : outcome.text };
    },
  };
}

export async function serve(handle, port = 0) {
  const requests: any[] = [];
  const server = createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray()).toString();
    requests.push({ method: request.method, url: request.url, headers: request.headers, body });
    handle(requests.at(-1), response);
  });
  await new Promise<void>((resolve) => server.listen(port, '127.0.0.1', resolve));
  const close = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  onTestFinished(async () => void (await close()));
  const host = `127.0.0.1:${(server.address() as any).port}`;
  return { host, port: (server.address() as any).port, url: `http://${host}`, requests, close };
}

/** How a settings file refers to an environment variable. */
export const variable = (name) => `\${${name}}`;

export const failed = (message) => ({ kind: 'failed', message: expect.stringContaining(message) });
