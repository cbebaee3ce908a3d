import { temporalProvider } from '@temporalio/ai-sdk/workflow';
import { proxyActivities } from '@temporalio/workflow';
import { generateText, jsonSchema, stepCountIs, tool } from 'ai';
import { INSTRUCTIONS, MAX_STEPS, MODEL, TOOL } from '../stage/conversation.mjs';

const activities = proxyActivities({ startToCloseTimeout: '60s' });

export async function agent(task) {
  const { name, description, parameters } = TOOL;
  const { text } = await generateText({
    model: temporalProvider.languageModel(MODEL),
    system: INSTRUCTIONS,
    prompt: task,
    tools: {
      [name]: tool({ description, inputSchema: jsonSchema(parameters), execute: (args) => activities[name](args) }),
    },
    stopWhen: stepCountIs(MAX_STEPS),
  });
  return text;
}
