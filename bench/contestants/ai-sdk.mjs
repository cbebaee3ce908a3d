import { createOpenAI } from '@ai-sdk/openai';
import { AiSdkPlugin } from '@temporalio/ai-sdk';
import { temporalPeer } from './temporal-plugin.mjs';

export const { bundle, worker, client } = temporalPeer(
  new URL('./ai-sdk-workflow.js', import.meta.url),
  ({ modelUrl }) => {
    const openai = createOpenAI({ baseURL: modelUrl, apiKey: 'unused' });
    // The provider's default model speaks the Responses API, and everybody else here speaks Chat Completions.
    return new AiSdkPlugin({ modelProvider: { ...openai, languageModel: (id) => openai.chat(id) } });
  },
);
