// The worker that a project's keeper runs for detached and waiting runs. What it prints goes to .errand/server.log.
import { once } from 'node:events';
import { messageOf } from '../core/text.js';
import { loadEnv } from '../project/env.js';
import { loadProject } from '../project/project.js';
import type { Assignment } from '../temporal/embedded/background.js';
import { createWorker } from '../worker.js';
import { dataOfQueue } from './data-queue.js';

/** Without its keeper there may be no server to report to, so calls in flight get only this long. */
const ORPHAN_GRACE_MS = 5000;

const retired = new Promise<void>((resolve) => {
  process.on('message', (message) => message === 'retire' && resolve());
  process.once('SIGTERM', resolve).once('disconnect', () => {
    setTimeout(() => process.exit(1), ORPHAN_GRACE_MS);
    resolve();
  });
});

try {
  const [{ root, address, taskQueue }] = (await once(process, 'message')) as [Assignment];
  const project = await loadProject(root, await loadEnv(root), { data: dataOfQueue(taskQueue) });
  project.requireModels();
  const worker = await createWorker({ project, taskQueue, connection: { address, namespace: 'default' }, log: 'warn' });
  const running = worker.run();
  process.send?.({});
  await Promise.race([running, retired]);
  await worker.shutdown();
  await project.close();
  process.exit(0);
} catch (error) {
  console.error(messageOf(error));
  process.send?.({ error: messageOf(error) }, () => process.exit(1));
}
