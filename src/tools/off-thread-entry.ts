// Runs inside a worker thread; see off-thread.ts.
import type { MessagePort } from 'node:worker_threads';
import { messageOf } from '../core/text.js';

export interface Job {
  module: string;
  /** With none, the module is only loaded. */
  name?: string;
  args: unknown[];
  ports?: MessagePort[];
}

export type JobResult =
  | { ok: true; value: unknown }
  /** Sent as fields, because cloning an error between threads drops its name and code. */
  | { ok: false; error: { name: string; message: string; code?: string } };

export default async function runJob({ module, name, args, ports = [] }: Job): Promise<JobResult> {
  try {
    const loaded = await import(module);
    return { ok: true, value: name && (await loaded[name](...args)) };
  } catch (error) {
    const { name = 'Error', code } = Object(error) as Partial<NodeJS.ErrnoException>;
    return { ok: false, error: { name, code, message: messageOf(error) } };
  } finally {
    for (const port of ports) port.close();
  }
}
