// What every measurement stands on: a scratch folder, one Temporal server and the mock model.
import { mkdtempSync, rmSync } from 'node:fs';
import { availableParallelism, cpus, loadavg, tmpdir, totalmem } from 'node:os';
import { join } from 'node:path';
import { startDevServer } from '../../dist/temporal/embedded/dev-server.js';
import { launch } from './processes.mjs';

/** With `disk`, the server keeps its state in a file, as the embedded one does. */
export async function withStage({ disk, ...script }, measure) {
  const folder = mkdtempSync(join(tmpdir(), 'errand-bench-'));
  process.on('exit', () => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(130));
  const started = [];
  const start = async (...args) => {
    const child = await launch(...args);
    started.push(child);
    return child;
  };
  let server;
  try {
    server = await startDevServer({ file: disk ? join(folder, 'temporal.db') : undefined });
    const mock = await start(new URL('./mock.mjs', import.meta.url), 'mock', script);
    return await measure({ folder, mock, start, address: server.address, modelUrl: await mock.call('url') });
  } finally {
    await Promise.all([...started.map((child) => child.kill()), server?.stop()]);
  }
}

export function machine() {
  const memory = `${Math.round(totalmem() / 2 ** 30)} GB`;
  const load = `load ${loadavg()[0].toFixed(1)}`;
  return `${availableParallelism()} cores (${cpus()[0].model}), ${memory}, ${process.platform}, Node ${process.version}, ${load}`;
}

export function positive(name, text) {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  console.error(`${name} must be a whole number above zero, not "${text}".`);
  process.exit(2);
}

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** Prints a target with its outcome, and fails the process when it is missed. */
export function target(text, met) {
  console.log(`${met ? 'met   ' : 'MISSED'}  ${text}`);
  if (!met) process.exitCode = 1;
}
