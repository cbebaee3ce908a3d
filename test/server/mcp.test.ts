import { fileURLToPath } from 'node:url';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, test } from 'vitest';
import { answer, call } from '../../src/testing/index.js';
import { useTemporal } from '../support/harness.js';

const temporal = useTemporal();

test('the official MCP client runs an agent and follows it, but cannot approve', async (context) => {
  const { root, env, connection, taskQueue, client, start } = await temporal.stage(context, {
    folder: true,
    files: {
      'agents/notes.yaml': `
description: Writes notes
instructions: You write notes.
tools: [write_file]
approval: { require: [write_file] }
task: { goal: "Write about {{topic}}." }`,
    },
    script: ({ step, task }) =>
      step === 1 ? call('write_file', { path: 'note.md', content: task }) : answer('Written.'),
  });
  const mcp = new Client({ name: 'test', version: '1' });
  await mcp.connect(
    new StdioClientTransport({
      command: process.execPath,
      args: [fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url)), '-C', root, 'mcp'],
      env: { ...env, TEMPORAL_ADDRESS: connection.address, ERRAND_TASK_QUEUE: taskQueue } as any,
    }),
  );
  context.onTestFinished(() => mcp.close());
  const use = (name: string, args: object, options = {}) =>
    mcp.callTool({ name, arguments: { ...args } }, options) as Promise<any>;

  const { tools } = await mcp.listTools();
  expect(tools.map(({ name }) => name)).toEqual(['run_notes', 'get_run', 'read_output']);
  expect((await use('run_notes', {})).isError).toBe(true);

  const { id, waitingFor } = (await use('run_notes', { inputs: { topic: 'tides' } })).structuredContent;
  expect(waitingFor).toMatchObject([{ kind: 'approval', tool: 'write_file' }]);
  expect((await use('get_run', { id, waitSeconds: 0.1 })).structuredContent.state).toBe('waiting');

  await client.decide(id, { action: 'approve', id: waitingFor[0].id, by: 'finance' });
  const result = (await use('get_run', { id })).structuredContent;
  expect(result).toMatchObject({ status: 'completed', answer: 'Written.' });
  expect((await use('read_output', { id, file: result.files[0] })).structuredContent.text).toBe('Write about tides.');

  const others = await start({ agent: 'notes', user: 'sales' });
  expect((await use('get_run', { id: others })).isError).toBe(true);
});
