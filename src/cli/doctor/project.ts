// What the doctor checks on this machine: the project, its models and tools, its folders and its storage.
import { existsSync } from 'node:fs';
import { mkdtemp, rmdir, statfs } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { formatDuration } from '../../core/duration.js';
import { messageOf } from '../../core/text.js';
import type { Model } from '../../models/model.js';
import type { Project } from '../../project/project.js';
import type { Session } from '../session.js';
import { counted } from '../show/result.js';
import { examine, type Finding, fail, ok, type Verdict, warn } from './finding.js';

const GB = 1024 ** 3;
const MODEL_TIMEOUT_MS = 30_000;

async function askModel(model: Model): Promise<Verdict> {
  const name = `${model.name} (${model.config.model})`;
  const entries = [{ role: 'user', kind: 'brief', step: 0, text: 'Reply with the word OK.' }] as const;
  const request = { instructions: 'You answer in one word.', entries, tools: [], parallelCalls: true, step: 1 };
  const started = Date.now();
  const outcome = await model.complete(request, { signal: AbortSignal.timeout(MODEL_TIMEOUT_MS) }).catch(() => {});
  if (!outcome) return fail(`${name} did not answer in ${formatDuration(MODEL_TIMEOUT_MS)}.`);
  if (outcome.kind === 'fault')
    return (outcome.fault.kind === 'rate_limit' ? warn : fail)(`${name}: ${outcome.fault.message}`);
  const price = (await model.priced()) ? '' : ' Its price is unknown, so costs are not counted.';
  return ok(`${name} answered in ${formatDuration(Date.now() - started)}.${price}`);
}

async function checkModels(project: Project, offline: boolean): Promise<Verdict[]> {
  project.requireModels();
  const models = [...new Set([...project.agents.values()].flatMap((agent) => project.models.usedBy(agent)))];
  if (offline) return models.map(({ name, config }) => ok(`${name} (${config.model}) is set up, and was not asked.`));
  const { embedder } = project.models;
  const embedded = embedder?.embed(['OK'], AbortSignal.timeout(MODEL_TIMEOUT_MS)).then(
    () => ok('The embeddings model answered.'),
    (error) => fail(`The embeddings model: ${messageOf(error)}`),
  );
  return Promise.all([...models.map(askModel), ...(embedded ? [embedded] : [])]);
}

function checkMcp({ agents, catalog }: Project): Promise<Verdict[]> {
  const users = [...agents.values()].filter((agent) => catalog.usesMcp(agent));
  return Promise.all(
    users.map((agent) =>
      catalog.toolsOf(agent).then(
        () => ok(`The MCP servers of ${agent.name} answered.`),
        (error) => fail(`${agent.name}: ${messageOf(error)}`),
      ),
    ),
  );
}

async function checkFolders({ root, agents }: Project): Promise<Verdict[]> {
  const problems: Verdict[] = [];
  for (const name of ['output', '.errand']) {
    // One that is not there yet is made when it is needed.
    const folder = existsSync(join(root, name)) ? join(root, name) : root;
    await mkdtemp(join(folder, '.doctor-')).then(rmdir, (error: NodeJS.ErrnoException) =>
      problems.push(fail(`${name}/ cannot be written (${error.code}).`, 'Make it a folder that this user may write.')),
    );
  }
  for (const { name, allow } of agents.values()) {
    for (const path of allow.read.filter((one) => one !== 'output' && !existsSync(resolve(root, one))))
      problems.push(
        warn(`The agent ${name} may read ${path}, which does not exist.`, 'Create it, or correct allow.read.'),
      );
  }
  return problems.length > 0 ? problems : [ok('output/ and .errand/ can be written, and what agents may read exists.')];
}

function diskVerdict(freeBytes: number): Verdict {
  const message = `${(freeBytes / GB).toFixed(1)} GB free.`;
  if (freeBytes >= GB) return ok(message);
  return (freeBytes < GB / 10 ? fail : warn)(
    message,
    'Free some space: on a full disk, runs stop until there is room.',
  );
}

export async function checkProject(session: Session, offline: boolean): Promise<Finding[]> {
  const disk = examine('disk', () => statfs(session.root).then(({ bavail, bsize }) => diskVerdict(bavail * bsize)));
  const loaded = await examine('project', async () => {
    const names = [...(await session.project()).agents.keys()];
    if (names.length === 0) return warn('There are no agents here.', 'Add agents/NAME.yaml, or run `errand init`.');
    return ok(`${counted(names.length, 'agent')}: ${names.join(', ')}.`);
  });
  if (loaded[0]?.status !== 'ok') return [...loaded, ...(await disk)];
  const project = await session.project();
  const findings = await Promise.all([
    examine('model', () => checkModels(project, offline)),
    offline ? [] : examine('tools', () => checkMcp(project)),
    examine('folders', () => checkFolders(project)),
    examine('storage', () =>
      project.storage.check().then(() => ok('The database and the result store can be written.')),
    ),
    disk,
  ]);
  return project.redactor.json([...loaded, ...findings.flat()]);
}
