#!/usr/bin/env node
import { enableCompileCache } from 'node:module';
import { join } from 'node:path';
import { Command } from 'commander';
import { VERSION } from '../server/version.js';
import { cacheFolder } from '../temporal/embedded/cache-folder.js';
import { exitAfter } from './exit.js';

// Node's default place is the temporary folder, where another user could put code.
enableCompileCache(join(cacheFolder(process.env), 'compiled'));

/** Each is `commands/NAME.ts`, which exports `define(command)` and is loaded only when it is named. */
const COMMANDS: Record<string, Record<string, string>> = {
  'Start here:': {
    init: 'make a working project',
    run: 'give an agent a task, with live progress',
    chat: 'talk with an agent, in a run that you can leave and join again',
    tool: 'call one tool, with no model or server',
    doctor: 'check the project, its models and its servers',
  },
  'Look at runs:': {
    list: 'list runs, newest first',
    status: 'show where a run stands and what it waits for',
    trace: 'show everything that a run did',
    export: 'pack a run into one file, for an audit',
    stats: 'show outcomes, time and cost over many runs',
    ui: "open Temporal's UI on the embedded server",
  },
  'Act on a run:': {
    approve: 'let a call go ahead',
    reject: 'refuse a call',
    answer: "answer a run's question",
    say: 'steer a run at its next step',
    pause: 'hold a run before its next step',
    resume: 'go on after a pause, a Ctrl-C or a crash',
    cancel: 'end a run and keep its progress',
    fork: 'start a new run from a step of another',
  },
  'Many runs:': {
    batch: 'run an agent once for each item of a list',
    schedule: 'run an agent at set times',
    eval: 'score an agent on its test cases',
    memory: 'see and change what agents remember and know',
  },
  'Services:': {
    dev: 'run the server, a worker, the HTTP API and the console together',
    worker: 'run a worker alone',
    serve: 'run the HTTP API and the console alone',
    mcp: 'offer the agents to an MCP client, over stdio',
    stop: 'end what was left running',
  },
};

const program = new Command('errand')
  .description('Give an AI agent a goal, and get a checked result. Every run is a Temporal workflow.')
  .version(VERSION)
  .option('-C, --directory <dir>', 'the project folder, if not the current one')
  .helpCommand(false)
  .configureHelp({ showGlobalOptions: true, subcommandTerm: (command) => command.name() })
  .addHelpText(
    'after',
    '\nExample:\n  errand init my-agents\n  errand -C my-agents run assistant "What is still open?"\n  errand run --help',
  )
  .exitOverride()
  .hook('preSubcommand', async (_program, command) => {
    const { define } = (await import(`./commands/${command.name()}.js`)) as { define(command: Command): void };
    define(command);
  });

for (const [group, commands] of Object.entries(COMMANDS)) {
  for (const [name, summary] of Object.entries(commands)) {
    program
      .command(name)
      .helpGroup(group)
      .summary(summary)
      .description(`${summary[0]?.toUpperCase()}${summary.slice(1)}.`);
  }
}

const words = process.argv.slice(2);
await exitAfter(() =>
  program.parseAsync(words[0] === 'help' ? [...words.slice(1), '--help'] : words, { from: 'user' }),
);
