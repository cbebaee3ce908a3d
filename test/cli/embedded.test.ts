import { spawn } from 'node:child_process';
import { chmodSync, cpSync, mkdirSync, rmSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { callHttpApi, launchAt, startDevServer } from '../../src/temporal/embedded/dev-server.js';
import { listen } from '../../src/temporal/embedded/ports.js';
import { folderIdentity } from '../../src/temporal/embedded/state.js';
import { eventually, isAlive, makeProject, type TestProject } from './support.js';

const FILES = { 'agents/a.yaml': 'instructions: Help.' };

/** A command that does nothing but hold the server. */
async function hold(project: TestProject) {
  const command = project.errand('ui');
  await eventually(() => expect(command.seen.stdout, command.seen.stderr).toContain('http://'));
  return { url: command.seen.stdout, kill: (signal: NodeJS.Signals) => command.kill(signal) && command };
}

test('commands that start together share one server, which outlives a killed one and ends with the last', async () => {
  const project = await makeProject(FILES);
  const [first, second, third] = await Promise.all([hold(project), hold(project), hold(project)]);
  expect(new Set([first.url, second.url, third.url]).size).toBe(1);
  const { pid, server } = project.state();

  await first.kill('SIGKILL');
  await second.kill('SIGTERM');
  expect((await project.errand('stop')).stderr).toContain('1 command still using it');
  expect(await launchAt(server.httpPort)).toBe(server.launch);

  await third.kill('SIGKILL');
  await eventually(() => expect([isAlive(pid), isAlive(server.pid), project.isUp()]).toEqual([false, false, false]));
});

test('a killed server or keeper comes back at the same address', async () => {
  const project = await makeProject(FILES);
  await hold(project);
  for (const victim of ['server', 'keeper']) {
    const { pid, server } = project.state();
    process.kill(victim === 'server' ? server.pid : pid, 'SIGKILL');
    await eventually(() => expect(project.state().server.launch).not.toBe(server.launch));
    expect(project.state().server.port).toBe(server.port);
    expect(isAlive(server.pid)).toBe(false);
  }
});

test('state from before a reboot harms no program that now has its process ids and ports', async () => {
  const project = await makeProject(FILES);
  const bystander = spawn(process.execPath, ['-e', 'setInterval(() => {}, 1000)']);
  const stranger = createServer((_request, response) => response.end('{}'));
  const port = await listen(stranger, 0);
  onTestFinished(() => {
    bystander.kill();
    stranger.close();
  });
  mkdirSync(join(project.root, '.errand'));
  const { root } = project;
  const server = { pid: bystander.pid, port, httpPort: port, uiPort: port, launch: 'old' };
  const stale = {
    root,
    folder: folderIdentity(root),
    pid: bystander.pid,
    port,
    key: 'k',
    proof: 'p',
    server,
    duties: {},
  };
  project.write('.errand/server.json', JSON.stringify(stale));

  await hold(project);
  expect(project.state().server.port).not.toBe(port);
  expect(isAlive(bystander.pid!)).toBe(true);
});

test('a copy of a running project gets a server of its own, and a deleted project leaves none', async () => {
  const original = await makeProject(FILES);
  await hold(original);
  const copy = await makeProject();
  cpSync(original.root, copy.root, { recursive: true });
  await hold(copy);
  const { server } = copy.state();
  expect(server.port).not.toBe(original.state().server.port);
  expect(await launchAt(original.state().server.httpPort)).toBe(original.state().server.launch);

  rmSync(join(copy.root, '.errand'), { recursive: true });
  await eventually(() => expect(isAlive(server.pid)).toBe(false));
});

test('the server keeps histories for decades and knows the search attributes', async () => {
  const { root } = await makeProject();
  const server = await startDevServer({ file: join(root, 'temporal.db') });
  const reply = await callHttpApi<any>(server.httpPort, '/api/v1/namespaces/default').finally(server.stop);
  expect(Number.parseInt(reply?.body.config.workflowExecutionRetentionTtl, 10)).toBeGreaterThan(20 * 365 * 86_400);
  expect(Object.values(reply?.body.config.customSearchAttributeAliases).sort()).toEqual(['ErrandAgent', 'ErrandState']);
  expect(statSync(join(root, 'temporal.db-wal')).size).toBeGreaterThan(0);
});

test.runIf(process.platform === 'linux')(
  'the server starts with timer slack, from a path that holds spaces',
  async () => {
    const cli = "it's a $folder/cli";
    const { root } = await makeProject({ [cli]: '#!/bin/sh\necho "$1 $(cat /proc/self/timerslack_ns)" >&2' });
    chmodSync(join(root, cli), 0o755);
    await expect(startDevServer({ cli: join(root, cli) })).rejects.toThrow(/did not start: server 2000000$/);
  },
);

test('a folder that is no project gets no server', async () => {
  const project = await makeProject();
  const { exitCode, stderr } = await project.errand('list');
  expect([exitCode, project.isUp()]).toEqual([2, false]);
  expect(stderr).toContain('not an Errand project');
});

test.skipIf(process.platform === 'win32')("a server's panic is told by its cause, not by its stack", async () => {
  const stack = 'main.main()\n'.repeat(500);
  const { root } = await makeProject({ cli: `#!/bin/sh\necho 'panic: disk full\n\ngoroutine 1:\n${stack}' >&2` });
  chmodSync(join(root, 'cli'), 0o755);
  await expect(startDevServer({ cli: join(root, 'cli') })).rejects.toThrow(/did not start: panic: disk full$/);
});
