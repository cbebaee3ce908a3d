// The least that a recorded step can cost: an activity and a local one on Errand's sandbox, and no feature at all.
// The conversation lives in the worker's memory, so it would not survive a crash.
import { writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { createRequire } from 'node:module';
import { json } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { INSTRUCTIONS, MODEL, pageText, TOOL } from '../stage/conversation.mjs';
import { SLOTS, temporalPeer } from './temporal-plugin.mjs';

const WORKFLOW = new URL('./bare-workflow.js', import.meta.url);
const END = Buffer.from(`],"model":"${MODEL}","tools":${JSON.stringify([{ type: 'function', function: TOOL }])}}`);
const conversations = new Map();

function add(task, message) {
  conversations.get(task).push(Buffer.from(`,${JSON.stringify(message)}`));
}

const activitiesFor = ({ modelUrl }) => ({
  async ask(task) {
    if (!conversations.has(task)) {
      conversations.set(task, [Buffer.from(`{"messages":[{"role":"system","content":"${INSTRUCTIONS}"}`)]);
      add(task, { role: 'user', content: task });
    }
    const body = Buffer.concat([...conversations.get(task), END]);
    const response = await new Promise((resolve, reject) =>
      request(`${modelUrl}/chat/completions`, { method: 'POST' }, resolve).on('error', reject).end(body),
    );
    const { message } = (await json(response)).choices[0];
    if (message.tool_calls) add(task, message);
    else conversations.delete(task);
    return message;
  },
  async fetchPage(task, call) {
    const content = pageText(JSON.parse(call.function.arguments));
    add(task, { role: 'tool', tool_call_id: call.id, content });
    return content;
  },
});

/** Errand's copy of the SDK, which its sandbox belongs to. The peers have an older one. */
const own = createRequire(new URL('../../package.json', import.meta.url));

export async function bundle({ bundlePath }) {
  const { bundleWorkflowCode, DefaultLogger } = own('@temporalio/worker');
  const alias = { '@temporalio/workflow$': own.resolve('@temporalio/workflow') };
  const { code } = await bundleWorkflowCode({
    workflowsPath: fileURLToPath(WORKFLOW),
    preloadModules: [fileURLToPath(WORKFLOW)],
    logger: new DefaultLogger('ERROR'),
    webpackConfigHook: (webpack) => ({
      ...webpack,
      resolve: { ...webpack.resolve, alias: { ...webpack.resolve.alias, ...alias } },
    }),
  });
  writeFileSync(bundlePath, code);
}

export async function worker(config) {
  const { DefaultLogger, NativeConnection, Runtime } = own('@temporalio/worker');
  const { OneThreadWorker } = await import('../../dist/temporal/sandbox.js');
  Runtime.install({ logger: new DefaultLogger('ERROR') });
  const instance = await OneThreadWorker.create({
    connection: await NativeConnection.connect({ address: config.address, grpcCompression: { codec: 'none' } }),
    taskQueue: config.taskQueue,
    workflowBundle: { codePath: config.bundlePath },
    activities: activitiesFor(config),
    maxConcurrentActivityTaskExecutions: SLOTS,
  });
  void instance.run();
}

export const { client } = temporalPeer(WORKFLOW, () => ({ name: 'none' }));
