// The worker, client and bundle of a peer that is a Temporal plugin. Each loads only what its own process needs.
import { renameSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { pageText, TOOL } from '../stage/conversation.mjs';
import { historyKb, timed } from '../stage/jobs.mjs';

/** As many calls at once as Errand allows itself. Temporal's default is 100. */
export const SLOTS = 200;

export function temporalPeer(workflows, pluginFor) {
  return {
    async bundle(config) {
      const { bundleWorkflowCode, DefaultLogger } = await import('@temporalio/worker');
      const { code } = await bundleWorkflowCode({
        workflowsPath: fileURLToPath(workflows),
        plugins: [pluginFor(config)],
        logger: new DefaultLogger('ERROR'),
        // A second chunk cannot be loaded in the sandbox, and the worker crashes at start.
        webpackConfigHook: (webpack) => ({ ...webpack, output: { ...webpack.output, asyncChunks: false } }),
      });
      writeFileSync(`${config.bundlePath}.part`, code);
      renameSync(`${config.bundlePath}.part`, config.bundlePath);
    },

    async worker(config) {
      const { DefaultLogger, NativeConnection, Runtime, Worker } = await import('@temporalio/worker');
      Runtime.install({ logger: new DefaultLogger('ERROR') });
      const instance = await Worker.create({
        connection: await NativeConnection.connect({ address: config.address }),
        taskQueue: config.taskQueue,
        workflowBundle: { codePath: config.bundlePath },
        activities: { [TOOL.name]: async (args) => pageText(args) },
        plugins: [pluginFor(config)],
        maxConcurrentActivityTaskExecutions: SLOTS,
        maxConcurrentLocalActivityExecutions: SLOTS,
      });
      const running = instance.run();
      return {
        stop() {
          instance.shutdown();
          return running;
        },
      };
    },

    async client(config) {
      const { Client, Connection } = await import('@temporalio/client');
      const connection = await Connection.connect({ address: config.address });
      const temporal = new Client({ connection, plugins: [pluginFor(config)] });
      return {
        run: timed((workflowId, task, taskQueue) =>
          temporal.workflow.execute('agent', { workflowId, taskQueue, args: [task] }),
        ),
        historyKb: historyKb(temporal),
      };
    },
  };
}
