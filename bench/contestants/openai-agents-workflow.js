import { Agent } from '@openai/agents-core';
import { activityAsTool, TemporalOpenAIRunner } from '@temporalio/openai-agents/workflow';
import { INSTRUCTIONS, MAX_STEPS, MODEL, TOOL } from '../stage/conversation.mjs';

export async function agent(task) {
  const definition = new Agent({
    name: 'bench',
    instructions: INSTRUCTIONS,
    model: MODEL,
    tools: [activityAsTool(TOOL)],
  });
  return (await new TemporalOpenAIRunner().run(definition, task, { maxTurns: MAX_STEPS })).finalOutput;
}
