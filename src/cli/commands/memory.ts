import { type Command, Option } from 'commander';
import { ConfigError } from '../../core/errors.js';
import { didYouMean } from '../../core/nearest.js';
import { oneLine } from '../../core/text.js';
import type { Project } from '../../project/project.js';
import { MEMORY_KINDS, type MemoryKind, type MemoryScope, type StoredMemory } from '../../storage/memory.js';
import { examples, wholeNumber } from '../options.js';
import { withSession } from '../session.js';
import { localTime } from '../show/request.js';
import { note, print, printJson, table } from '../terminal.js';

type Options = Partial<MemoryScope> & { kind?: MemoryKind; limit: number; json?: boolean };

export function define(command: Command): void {
  const add = 'errand memory add "Reports are in French" --agent assistant --user kim';
  const search = 'errand memory search "language of reports" --agent assistant --user kim';
  examples(command, 'errand memory list', add, search);
  const withProject = (action: (project: Project) => Promise<void>): Promise<void> =>
    withSession(command, async (session) => action(await session.project()));
  const kind = (help: string): Option => new Option('--kind <kind>', help).choices(MEMORY_KINDS);
  const scoped = (subcommand: Command): Command =>
    subcommand
      .option('--agent <name>', 'whose memory it is; needed when the project has several agents')
      .option('--user <name>', 'the user that it is about; without it, the runs that have no user');

  examples(command.command('list'), 'errand memory list --agent assistant --kind preference')
    .description('list memories, newest first')
    .option('--agent <name>', "only this agent's")
    .option('--user <name>', "only this user's")
    .addOption(kind('only this kind'))
    .option('--limit <n>', 'at most this many', wholeNumber(1), 50)
    .option('--json', 'print a JSON array')
    .action(({ json, ...filter }: Options) =>
      withProject(async ({ storage }) => {
        const memories = await storage.memory.list(filter);
        show(memories, json);
        if (memories.length === filter.limit) note(`These are the newest ${memories.length}; --limit shows more.`);
      }),
    );

  scoped(examples(command.command('search'), search))
    .description('show what a run would recall, best first')
    .argument('<query...>', 'what to look for')
    .option('--limit <n>', 'at most this many', wholeNumber(1, 100), 10)
    .option('--json', 'print a JSON array')
    .action((query: string[], options: Options) =>
      withProject(async (project) => {
        const found = await project.storage.memory.recall(scopeOf(project, options), query.join(' '), options.limit);
        show(found, options.json);
        if (found.length === 0 && !options.json && !options.user)
          note("A user's memories are searched only with --user.");
      }),
    );

  scoped(examples(command.command('add'), add))
    .description('add a memory, and print its id')
    .argument('<text...>', 'what to remember')
    .addOption(kind('what it is').default('preference'))
    .option('--json', 'print {id}')
    .action((text: string[], options: Options & { kind: MemoryKind }) =>
      withProject(async (project) => {
        const memory = { kind: options.kind, text: text.join(' ') };
        const [id = ''] = await project.storage.memory.add(scopeOf(project, options), memory);
        if (options.json) printJson({ id });
        else print(id);
      }),
    );

  examples(command.command('delete'), 'errand memory delete 3f9a1c07b2e4d658')
    .description('delete memories')
    .argument('<id...>', 'as `errand memory list` shows them')
    .action((ids: string[]) =>
      withProject(async ({ storage: { memory } }) => {
        const doomed: StoredMemory[] = [];
        for (const id of new Set(ids)) {
          const [found] = await memory.list({ id });
          if (!found)
            throw new ConfigError(`There is no memory ${id}, so nothing was deleted. See \`errand memory list\`.`);
          doomed.push(found);
        }
        for (const found of doomed) await memory.forget(found, found.id);
        note(`Deleted ${doomed.length}.`);
      }),
    );

  examples(command.command('embed'), 'errand memory embed')
    .description('give every memory a vector, after the embeddings model was set or changed')
    .action(() => withProject(async ({ storage }) => note(`Embedded ${await storage.memory.embedAll()}.`)));
}

function scopeOf({ agents }: Project, { agent, user }: Options): MemoryScope {
  const names = [...agents.keys()];
  const chosen = agent ?? (names.length === 1 ? names[0] : undefined);
  if (chosen === undefined)
    throw new ConfigError(`Say whose memory it is with --agent ${names.join(' | ') || 'NAME'}.`);
  // Agents that a service defines in code are in no folder.
  if (names.length > 0 && !agents.has(chosen)) {
    throw new ConfigError(`There is no agent "${chosen}".${didYouMean(chosen, names)}`);
  }
  return { agent: chosen, user };
}

function show(memories: StoredMemory[], json = false): void {
  const rows = memories.map(({ id, agent, user = '', kind, createdAt, text }) => {
    return [id, agent, user, kind, localTime(createdAt), oneLine(text, 100)];
  });
  if (json) printJson(memories);
  else if (rows.length === 0) note('No memories.');
  else print(table([['ID', 'AGENT', 'USER', 'KIND', 'ADDED', 'TEXT'], ...rows]));
}
