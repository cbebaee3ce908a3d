// Workflows share their thread with the host. Each test is a process, since it is the process that must not suffer.
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { useTemporal } from '../support/harness.js';

const temporal = useTemporal();

/** Runs `body` beside a worker whose workflow code drops a rejection whenever it reads the word "stray". */
function host(body: string) {
  const source = `
    import { Client } from '@temporalio/client';
    import { NativeConnection } from '@temporalio/worker';
    import { workflowCode } from './dist/temporal/bundle.js';
    import { OneThreadWorker } from './dist/temporal/sandbox.js';
    const fault = 'const { parse } = JSON; JSON.parse = (text) => (text.includes("stray") && Promise.reject("dropped"), parse(text));';
    const code = (await workflowCode({ sealed: false })).replace('\\n', '\\n' + fault);
    const stackHook = Error.prepareStackTrace;
    const connection = await NativeConnection.connect({ address: '${temporal.server.address}' });
    const taskQueue = String(process.pid);
    const worker = await OneThreadWorker.create({ connection, taskQueue, workflowBundle: { code } });
    void worker.run();
    const pause = () => new Promise((resolve) => setTimeout(resolve, 30));
    ${body}
    process.exit();`;
  return execa(process.execPath, ['--input-type=module', '-e', source], { reject: false });
}

test("a workflow's dropped rejection fails its own task, and the host's still ends the process", async () => {
  const { stdout, stderr, exitCode } = await host(`
    const run = await new Client({ connection }).workflow.start('agent', { taskQueue, workflowId: 'r', args: ['stray'] });
    let failed;
    while (!failed) {
      await pause();
      failed = (await run.fetchHistory()).events.find((event) => event.workflowTaskFailedEventAttributes);
    }
    console.log(failed.workflowTaskFailedEventAttributes.failure.message);
    Promise.reject(new Error('from the host'));
    await pause();`);
  expect(stdout).toMatch(/^Unhandled Promise rejection: dropped$/m);
  expect(stderr).toContain('Error: from the host');
  expect(exitCode).toBe(1);
});

test('a host keeps its globals, and its own handling of rejections', async () => {
  const { stdout, exitCode } = await host(`
    process.on('unhandledRejection', (reason) => console.log('handled', reason));
    Promise.reject('mine');
    await pause();
    console.log([URL, AbortController, TextEncoder, Error].some(Object.isFrozen), Error.prepareStackTrace === stackHook);`);
  expect(stdout).toBe('handled mine\nfalse true');
  expect(exitCode).toBe(0);
});
