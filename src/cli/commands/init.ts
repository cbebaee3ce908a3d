import { resolve } from 'node:path';
import { type Command, Option } from 'commander';
import { PROVIDERS } from '../../models/providers.js';
import { examples } from '../options.js';
import { exampleNames, type Scaffold, scaffold } from '../scaffold.js';
import { inline, note, paint, shellWord } from '../terminal.js';

export function define(command: Command): void {
  examples(command, 'errand init my-agents --provider deepseek', 'errand init voices --example feedback')
    .description('Make a working project. No file that is already there is replaced.')
    .argument('[dir]', 'where (default: the current folder)')
    .addOption(new Option('--example <name>', 'start from this example').choices(exampleNames()))
    .addOption(
      new Option('--provider <name>', "write this provider's address, model and key variable").choices(
        Object.keys(PROVIDERS),
      ),
    )
    .action(async (dir: string | undefined, options: Scaffold) => {
      const folder = resolve(command.optsWithGlobals().directory ?? '.', dir ?? '.');
      const { written, firstRun } = await scaffold(folder, options);
      const provider = options.provider === undefined ? undefined : PROVIDERS[options.provider];
      const steps = [
        ...(folder === process.cwd()
          ? []
          : [paint('cyan', `cd ${shellWord(command.optsWithGlobals().directory ? folder : (dir ?? '.'))}`)]),
        ...(provider?.baseUrl.includes('YOUR-') ? ["Put your resource's address and deployment in errand.yaml."] : []),
        !provider
          ? 'Name your model, and its address or key, in .env.'
          : provider.apiKeyEnv
            ? `Put your key in .env, as ${provider.apiKeyEnv}.`
            : `Serve ${provider.model} at ${provider.baseUrl}, or change them in errand.yaml.`,
        ...firstRun
          .split('\n')
          .map((line) => paint('cyan', line) + (line.startsWith('node ') ? '   (in another terminal)' : '')),
      ];
      note(
        written.length > 0
          ? inline(`Wrote ${written.join(', ')}`)
          : 'The project is already there; nothing was changed.',
      );
      note(`\nNext:\n${steps.map((step) => `  ${step}`).join('\n')}`);
    });
}
