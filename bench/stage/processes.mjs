// Runs a module's exported function in a process of its own, and calls the methods of what it returns.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';

const HOST = fileURLToPath(new URL('./host.mjs', import.meta.url));

/** `options` are `fork`'s. The process never outlives this one. */
export async function launch(module, name, config, options = {}) {
  const child = fork(HOST, { execArgv: [], stdio: ['ignore', 2, 2, 'ipc'], ...options });
  const exited = once(child, 'exit');
  const waiting = new Map();
  let calls = 0;
  child.on('message', ({ id, value, error }) => {
    const { resolve, reject } = waiting.get(id);
    waiting.delete(id);
    if (error) reject(new Error(error));
    else resolve(value);
  });
  child.on('exit', (code, signal) => {
    for (const { reject } of waiting.values()) reject(new Error(`${name} of ${module} ended (${signal ?? code}).`));
  });
  const call = (method, ...args) =>
    new Promise((resolve, reject) => {
      waiting.set(++calls, { resolve, reject });
      child.send({ id: calls, method, args }, (error) => error && reject(error));
    });
  await call('open', String(module), name, config);
  return {
    call,
    async stop() {
      await call('stop');
      child.disconnect();
      await exited;
    },
    async kill() {
      child.kill('SIGKILL');
      await exited;
    },
  };
}
