// Each tool is one request to a server in the test's own process, so effects are counted where no kill can lose them.
import { existsSync, rmSync } from 'node:fs';
import { defineTool, RetryableError, z } from 'errand';

const input = z.object({ run: z.string(), step: z.number() });

function outside(name: string, effect: 'read' | 'idempotent' | 'write', more = {}) {
  return defineTool({
    name,
    description: `Ask the outside system to ${name}.`,
    input,
    effect,
    timeout: '2m',
    // The signal is left unused, like a client library that cannot be interrupted.
    async run(args, { idempotencyKey }) {
      const body = JSON.stringify({ ...args, tool: name, key: idempotencyKey, worker: process.env.WORKER_NAME });
      const response = await fetch(process.env.OUTSIDE_URL as string, { method: 'POST', body });
      if (response.status === 503) throw new RetryableError('The outside system is busy.');
      return response.text();
    },
    ...more,
  });
}

/** The approval rule is the last of a tool's own code to run before a write is claimed. */
function freezeWhenAsked(): boolean {
  if (existsSync('freeze')) {
    rmSync('freeze');
    process.kill(process.pid, 'SIGSTOP');
  }
  return true;
}

export default [
  outside('look', 'read'),
  outside('reserve', 'idempotent'),
  outside('pay', 'write', { approval: freezeWhenAsked }),
];
