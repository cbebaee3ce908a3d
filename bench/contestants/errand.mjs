// Errand as built, through its public exports. Only the step limit and the context budget are raised.
import { createClient, createWorker, defineTool, z } from '../../dist/index.js';
import { INSTRUCTIONS, MAX_STEPS, MODEL, pageText, TOOL } from '../stage/conversation.mjs';
import { historyKb, timed } from '../stage/jobs.mjs';

export async function worker({ address, taskQueue, modelUrl, folder, quick, agent }) {
  const tool = defineTool({
    name: TOOL.name,
    description: TOOL.description,
    input: z.object({ page: z.number(), bytes: z.number() }),
    effect: 'read',
    quick,
    run: pageText,
  });
  const usual = { limits: { steps: MAX_STEPS }, context: { tokens: 1_000_000 } };
  const instance = await createWorker({
    root: folder,
    agents: { bench: { instructions: INSTRUCTIONS, tools: [tool], ...usual, ...agent } },
    models: { default: { model: MODEL, baseUrl: modelUrl } },
    connection: { address },
    taskQueue,
  });
  void instance.run();
  return { stop: () => instance.shutdown() };
}

export async function client({ address }) {
  const { temporal } = await createClient({ connection: { address } });
  return {
    run: timed(async (id, task, taskQueue) => {
      const errand = await createClient({ connection: temporal, taskQueue });
      const result = await errand.run({ agent: 'bench', task }, { id });
      return result.status === 'completed' ? result.answer : `${result.reason}: ${result.message}`;
    }),
    historyKb: historyKb(temporal),
  };
}
