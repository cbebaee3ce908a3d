import type { CheckFunction } from 'errand';

/** The evidence must be a log line that was read, and the action must be the one that succeeded. */
const check: CheckFunction = async ({ output, calls }) => {
  const { evidence, action } = (output ?? {}) as { evidence?: string; action?: string };
  const messages: string[] = [];
  let done = 'none';
  for await (const call of calls()) {
    if (!call.ok) continue;
    const { rows = [], exitCode } = call.result as { rows?: { message: string }[]; exitCode?: number };
    if (call.tool === 'read_logs') messages.push(...rows.map((row) => row.message));
    if (call.tool === 'runbook' && exitCode === 0) done = String(call.arguments.action);
  }
  if (action !== done) return `"action" is what runbook really carried out, so it must be "${done}".`;
  if (messages.length === 0) return evidence === '' || 'There are no log lines, so "evidence" must be "".';
  return messages.some((message) => evidence?.includes(message)) || 'Copy one whole log message into "evidence".';
};

export default check;
