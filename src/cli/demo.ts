// `npm run demo`: the feedback example, run where it lies, on the embedded server.
import { readFile } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { modelFromEnv } from '../models/config.js';
import { loadSettings } from '../project/settings.js';
import { startScriptedModel } from '../testing/index.js';
import { exitAfter } from './exit.js';
import { checkAndPrepare, follow } from './follow.js';
import { EXAMPLES } from './scaffold.js';
import { type Session, withSession } from './session.js';
import { standIn } from './stand-in.js';
import { note, paint, print, safe, shellWord } from './terminal.js';

async function chooseModel({ root, env }: Session): Promise<void> {
  if (modelFromEnv(env) || (await loadSettings(root)).models?.default) return;
  const model = await startScriptedModel(standIn, { record: false });
  // The stand-in has no use for a real key, so it is not sent one.
  delete env.OPENAI_API_KEY;
  Object.assign(env, model.env, { ERRAND_MODEL_API: 'chat' });
  note(paint('yellow', 'No model is configured, so a scripted stand-in plays the model. It is a script, not an AI.'));
  note(
    'The server, tools and checks are real. For a real model, set ERRAND_MODEL and OPENAI_API_KEY or OPENAI_BASE_URL.\n',
  );
}

async function demo(session: Session): Promise<number> {
  await chooseModel(session);
  const input = { agent: 'feedback' };
  await checkAndPrepare(session, input, {});
  const { id } = await (await session.client()).start(input);
  const { code, result } = await follow(session, id, {});
  const report = result?.files.find((file) => file.endsWith('report.md'));
  if (report && result?.status === 'completed') print(`\n${safe(await readFile(join(session.root, report), 'utf8'))}`);
  note(`To open the run in Temporal's UI: ${session.hint('ui', id)}`);
  note(`To read its trace here:           ${session.hint('trace', id)}`);
  note(`Edit a file in ${session.display('data')} and run the demo again to see the report change.`);
  return code;
}

const main = relative('.', fileURLToPath(new URL('./main.js', import.meta.url)));
const directory = process.argv[2] ?? join(EXAMPLES, 'feedback');
await exitAfter(() => withSession({ directory, alwaysEmbedded: true, program: `node ${shellWord(main)}` }, demo));
