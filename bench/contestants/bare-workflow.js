import { proxyActivities, proxyLocalActivities } from '@temporalio/workflow';

const { ask } = proxyActivities({ startToCloseTimeout: '60s' });
const { fetchPage } = proxyLocalActivities({ startToCloseTimeout: '60s' });

export async function agent(task) {
  for (;;) {
    const { content, tool_calls: calls } = await ask(task);
    if (!calls) return content;
    await fetchPage(task, calls[0]);
  }
}
