// A plain loop on DBOS, with each model call and tool call a step. DBOS has no server: its worker starts the runs.
import { DBOS } from '@dbos-inc/dbos-sdk';
import OpenAI from 'openai';
import { INSTRUCTIONS, MODEL, pageText, TOOL } from '../stage/conversation.mjs';
import { timed } from '../stage/jobs.mjs';

export async function worker({ modelUrl, postgres }) {
  const openai = new OpenAI({ baseURL: modelUrl, apiKey: 'unused' });
  const tools = [{ type: 'function', function: TOOL }];

  async function loop(task) {
    const messages = [
      { role: 'system', content: INSTRUCTIONS },
      { role: 'user', content: task },
    ];
    const ask = async () =>
      (await openai.chat.completions.create({ model: MODEL, messages, tools })).choices[0].message;
    for (;;) {
      const reply = await DBOS.runStep(ask, { name: 'model' });
      if (!reply.tool_calls) return reply.content;
      messages.push(reply);
      for (const { id, function: called } of reply.tool_calls) {
        const content = await DBOS.runStep(async () => pageText(JSON.parse(called.arguments)), { name: called.name });
        messages.push({ role: 'tool', tool_call_id: id, content });
      }
    }
  }

  const agent = DBOS.registerWorkflow(loop, { name: 'agent' });
  DBOS.setConfig({
    name: 'errand-bench',
    systemDatabaseUrl: postgres,
    systemDatabaseSchemaName: 'errand_bench_dbos',
    runAdminServer: false,
    logLevel: 'error',
  });
  await DBOS.launch();
  return {
    run: timed((id, task) => DBOS.withNextWorkflowID(id, () => agent(task))),
    stop: () => DBOS.shutdown(),
  };
}
