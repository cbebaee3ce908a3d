import { existsSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { describe, expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { mcpSchema } from '../../../src/tools/mcp/config.js';
import { mcpServers, toolName } from '../../../src/tools/mcp/index.js';
import { checkTool, toolSpec } from '../../../src/tools/schema.js';
import { caller, failed, folder, serve, variable } from '../commands/project.js';
import { answer } from './sample-server.mjs';

const near = (path) => fileURLToPath(new URL(path, import.meta.url));
const node = (script, ...args) => ({ command: process.execPath, args: [near(script), ...args] });
const SAMPLE = node('sample-server.mjs', '--stdio');

function declare(config, root = folder()) {
  const servers = mcpServers(mcpSchema.parse({ s: config }), root, { ...process.env, TOKEN: 'token-1234567' });
  onTestFinished(servers.close);
  return servers;
}

async function connect(config, root = folder()) {
  const servers = declare(config, root);
  const tools = await servers.tools('s');
  for (const tool of tools) checkTool(tool, 'mcp');
  return { root, servers, tools, ...caller(root, { tools, secrets: servers.secrets }) };
}

describe('over stdio', () => {
  test('every page of tools is listed, each a write unless the project says otherwise', async () => {
    const { tools, servers, inspect } = await connect({ ...SAMPLE, tools: { about: 'read' } });
    expect(tools).toHaveLength(8);
    expect(await servers.tools('s')).toBe(tools);
    expect(await inspect('s__echo')).toMatchObject({ effect: 'write', approval: true });
    expect(await inspect('s__about')).toMatchObject({ effect: 'read', approval: false });
  });

  test('an open object, a missing properties and a missing items are mended and validated locally', async () => {
    const { tools, run } = await connect(SAMPLE);
    const [echo, about, tag] = tools.map(toolSpec);
    expect(about!.parameters).toMatchObject({ type: 'object', properties: {} });
    expect(tag!.parameters).toHaveProperty('properties.tags.items');
    expect((await run(echo!.name, { any: { thing: 1 } })).value).toEqual({ any: { thing: 1 } });
    expect((await run(tag!.name, { tags: [1, 'a'] })).value).toEqual({ tags: [1, 'a'] });
    expect(await run(tag!.name, { tags: 'a' })).toMatchObject(failed('expected array'));
  });

  test('the server gets a clean environment, and its secrets are redacted', async () => {
    const { env } = (await (await connect({ ...SAMPLE, env: { KEY: variable('TOKEN') } })).run('s__about')).value;
    expect(env.KEY).toEqual(expect.not.stringContaining('1234567'));
    expect(Object.keys(env).filter((name) => /KEY|TOKEN|VITEST/.test(name))).toEqual(['KEY']);
  });

  test('a crash leaves a write unknown and unrepeated, and the next call starts the server again', async () => {
    const { run, root } = await connect(SAMPLE);
    expect((await run('s__crash')).kind).toBe('unknown');
    expect((await run('s__echo', { a: 1 })).value).toEqual({ a: 1 });
    expect(readFileSync(join(root, 'deeds.txt'), 'utf8')).toBe('done\n');
  });

  test('a write that times out or reports an error is unknown, and one with an odd result is done', async () => {
    const { run } = await connect({ ...SAMPLE, tools: { hang: { timeout: '200ms' } } });
    expect((await run('s__hang')).kind).toBe('unknown');
    expect(await run('s__fail')).toMatchObject({ kind: 'unknown', message: expect.stringContaining('hung up') });
    expect((await run('s__misfit')).text).toBe('Saved.\n{"number":7}');
  });

  test("a read's crash is retried, its error goes to the model, and its picture is saved", async () => {
    const { run, root } = await connect({ ...SAMPLE, effect: 'read' });
    expect(await run('s__fail')).toMatchObject(failed('hung up'));
    const { files } = await run('s__picture');
    expect([...readFileSync(join(root, 'output/r1', files[0]))]).toEqual([1, 2, 3]);
    expect((await run('s__crash')).kind).toBe('retry');
  });

  test('with perRun, runs share no process, and closing ends them all', async () => {
    const { run, servers } = await connect({ ...SAMPLE, perRun: true });
    const pids = await Promise.all(['a', 'a', 'b'].map(async (id) => (await run('s__about', {}, { id })).value.pid));
    expect([pids[0] === pids[1], pids[0] === pids[2]]).toEqual([true, false]);
    expect(pids).not.toContain((await run('s__about', {}, { id: 'a', user: 'another' })).value.pid);
    await servers.close();
    for (const pid of pids) expect(() => process.kill(pid, 0)).toThrow('ESRCH');
  });

  test.each([
    [{ command: './missing' }, 'ENOENT'],
    [{ command: process.execPath, args: ['-e', 'console.error("no licence"); process.exit(1)'] }, 'no licence'],
    [{ ...SAMPLE, env: { KEY: variable('ERRAND_UNSET') } }, 'ERRAND_UNSET'],
    [{ ...SAMPLE, tools: { abuot: 'read' } }, '"about"'],
  ])('wrong settings are named at first use (%#)', async (config, message) => {
    await expect(declare(config).tools('s')).rejects.toMatchObject({
      name: 'ConfigError',
      message: expect.stringContaining(message),
    });
  });
});

test('changed names fit providers and stay apart', () => {
  const names = ['a.b', 'a/b', 'a_b', `${'x'.repeat(80)}1`, `${'x'.repeat(80)}2`].map((name) => toolName('s', name));
  expect(new Set(names.filter((name) => /^[\w-]{1,64}$/.test(name))).size).toBe(5);
});

describe('over HTTP', () => {
  /** Keeps one session, which a restart forgets. */
  const withSession = (session) => (request, response) => {
    if (request.method !== 'POST') return response.writeHead(405).end();
    const message = JSON.parse(request.body);
    if ((request.headers['mcp-session-id'] ?? session) !== session) return response.writeHead(404).end();
    if (message.params?.name === 'hang') return response.destroy();
    const reply = answer(message);
    const headers = { 'content-type': 'application/json', 'mcp-session-id': session, connection: 'close' };
    response.writeHead(reply ? 200 : 202, headers).end(JSON.stringify(reply));
  };

  test("the official server's tools are called with the configured header", async () => {
    const handler = createMcpHandler(() => {
      const server = new McpServer({ name: 'sums', version: '1' });
      server.registerTool('double', { inputSchema: z.object({ n: z.number() }) }, ({ n }) => ({
        content: [{ type: 'text', text: `is ${n * 2}` }],
      }));
      return server;
    });
    const site = await serve(async ({ method, headers, body }, response) => {
      const reply = await handler.fetch(new Request(site.url, { method, headers, body: body || undefined }));
      response.writeHead(reply.status, Object.fromEntries(reply.headers)).end(await reply.text());
    });
    const { run } = await connect({ url: site.url, headers: { Authorization: `Bearer ${variable('TOKEN')}` } });
    expect((await run('s__double', { n: 21 })).text).toBe('is 42');
    expect(site.requests.at(-1).headers.authorization).toBe('Bearer token-1234567');
  });

  test('a broken write is unknown; one that reached no server or session is retried', async () => {
    const site = await serve(withSession('one'));
    const { run } = await connect({ url: site.url });
    expect((await run('s__hang')).kind).toBe('unknown');
    await site.close();
    expect((await run('s__echo')).kind).toBe('retry');
    await serve(withSession('two'), site.port);
    expect((await run('s__echo')).kind).toBe('retry');
    expect((await run('s__echo', { a: 1 })).value).toEqual({ a: 1 });
  });

  test('headers do not follow a redirect to another host', async () => {
    const other = await serve(withSession('one'));
    const site = await serve((_request, response) => response.writeHead(307, { location: other.url }).end());
    await expect(declare({ url: site.url, headers: { 'x-key': variable('TOKEN') } }).tools('s')).rejects.toThrow(
      'could not be reached',
    );
    expect(other.requests).toEqual([]);
  });
});

test('the official filesystem server reads and writes its own folder', async () => {
  const root = folder({ 'notes/a.txt': 'hello', 'private.txt': 'no' });
  const server = node('../../../node_modules/@modelcontextprotocol/server-filesystem/dist/index.js', 'notes');
  const { run } = await connect({ ...server, onError: 'failed', tools: { read_text_file: 'read' } }, root);
  expect((await run('s__read_text_file', { path: join(root, 'notes/a.txt') })).text).toBe('hello');
  await run('s__write_file', { path: join(root, 'notes/b.txt'), content: 'new' });
  expect(readFileSync(join(root, 'notes/b.txt'), 'utf8')).toBe('new');
  expect(await run('s__write_file', { path: join(root, 'private.txt'), content: 'x' })).toMatchObject(failed('denied'));
});

const chromium = process.env.PATH?.split(delimiter)
  .map((dir) => join(dir, 'chromium'))
  .find(existsSync);

test.skipIf(!chromium)("Playwright's server opens a local page and clicks (needs chromium on PATH)", async () => {
  const page = `<button onclick="this.textContent = 'Total: ' + 6 * 7">Add up</button>`;
  const site = await serve((_request, response) => response.writeHead(200, { 'content-type': 'text/html' }).end(page));
  const args = [
    '--disable-background-networking',
    '--disable-component-update',
    '--disable-sync',
    '--disable-quic',
    '--disable-gpu',
    '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
  ];
  const launchOptions = {
    executablePath: chromium,
    headless: true,
    chromiumSandbox: process.getuid?.() === 0 ? false : undefined,
    args,
  };
  const root = folder({
    'browser.json': JSON.stringify({ browser: { browserName: 'chromium', isolated: true, launchOptions } }),
  });
  const { run } = await connect(node('../../../node_modules/@playwright/mcp/cli.js', '--config', 'browser.json'), root);
  expect(await run('s__browser_navigate', { url: site.url })).toMatchObject({ kind: 'done' });
  const target = /button "Add up" \[ref=(\w+)\]/.exec((await run('s__browser_snapshot')).text)?.[1];
  expect(await run('s__browser_click', { target })).toMatchObject({ kind: 'done' });
  expect((await run('s__browser_snapshot')).text).toContain('Total: 42');
});
