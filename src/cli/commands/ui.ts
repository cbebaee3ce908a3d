import type { Command } from 'commander';
import { ConfigError } from '../../core/errors.js';
import { examples } from '../options.js';
import { withSession } from '../session.js';
import { note, print } from '../terminal.js';

export function define(command: Command): void {
  examples(command, 'errand ui anomalies-1a2b')
    .description("Print the address of Temporal's UI, and keep the embedded server up until Ctrl-C.")
    .argument('[id]', 'go straight to this run')
    .action((id: string | undefined) =>
      withSession(command, async (session) => {
        const { embedded } = await session.server();
        if (!embedded) throw new ConfigError("A Temporal address is set, so the runs are in that server's own UI.");
        if (id !== undefined) await session.turnTo(id);
        const stopped = session.interruption.wait();
        print(`${embedded.uiUrl}/namespaces/default/workflows${id === undefined ? '' : `/${encodeURIComponent(id)}`}`);
        note('Ctrl-C ends this.');
        await stopped;
      }),
    );
}
