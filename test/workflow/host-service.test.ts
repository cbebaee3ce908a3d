import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@temporalio/client';
import { NativeConnection, Worker } from '@temporalio/worker';
import { expect, test } from 'vitest';
import { createClient, createWorker, defineAgent, defineTool, z } from '../../src/index.js';
import { answer, call, startScriptedModel } from '../../src/testing/index.js';
import { tempFolder, useTemporal } from '../support/harness.js';

const temporal = useTemporal();

test("Errand runs beside a service's own worker, on its connection, as a child of its workflow", async (t) => {
  const root = tempFolder(t);
  const model = await startScriptedModel([
    call('stock', { item: 'bolts' }),
    answer('There are 412 bolts.'),
    answer('Hello.'),
  ]);
  const connection = await NativeConnection.connect({ address: temporal.server.address });
  const workflowsPath = join(root, 'workflows.js');
  writeFileSync(
    workflowsPath,
    `const { executeChild } = require('@temporalio/workflow');
     exports.order = async () => (await executeChild('agent', { taskQueue: 'errand', args: [{ agent: 'clerk', task: 'Count.' }] })).answer;`,
  );
  const modules = [join(import.meta.dirname, '../../node_modules')];
  const webpackConfigHook = (config: any) => ({ ...config, resolve: { ...config.resolve, modules } });
  const own = await Worker.create({
    connection,
    taskQueue: 'shop',
    workflowsPath,
    bundlerOptions: { webpackConfigHook },
  });
  const stock = defineTool({
    name: 'stock',
    description: 'Counts an item.',
    input: z.object({ item: z.string() }),
    effect: 'read',
    run: ({ item }) => ({ [item]: 412 }),
  });
  const clerk = defineAgent({ name: 'clerk', instructions: 'You count stock.', tools: [stock] });
  const errand = await createWorker({
    root,
    connection,
    agents: [clerk],
    models: { default: model.config },
    log: 'silent',
  });
  void errand.run();

  const service = new Client({ connection });
  await own.runUntil(async () => {
    expect(await service.workflow.execute('order', { taskQueue: 'shop', workflowId: 'order-1' })).toBe(
      'There are 412 bolts.',
    );
    const client = await createClient({ connection: service });
    expect((await client.run({ agent: 'clerk', task: 'Greet.' })).answer).toBe('Hello.');
    await client.close();
    await errand.shutdown();
    expect(own.getState()).toBe('RUNNING');
    expect((await service.workflow.getHandle('order-1').describe()).status.name).toBe('COMPLETED');
  });
  await Promise.all([connection.close(), model.close()]);
});
