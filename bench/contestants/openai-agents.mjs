import { OpenAIProvider } from '@openai/agents-openai';
import { OpenAIAgentsPlugin } from '@temporalio/openai-agents';
import { temporalPeer } from './temporal-plugin.mjs';

export const { bundle, worker, client } = temporalPeer(
  new URL('./openai-agents-workflow.js', import.meta.url),
  ({ modelUrl, useLocalActivity }) =>
    new OpenAIAgentsPlugin({
      modelProvider: new OpenAIProvider({ baseURL: modelUrl, apiKey: 'unused', useResponses: false }),
      modelParams: { startToCloseTimeout: '60s', useLocalActivity },
    }),
);
