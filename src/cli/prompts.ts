import { isCancel, select, text } from '@clack/prompts';
import type { Decision, PendingRequest } from '../core/requests.js';
import { messageOf, oneLine } from '../core/text.js';
import { accountName, jsonObject } from './options.js';
import { requestTitle } from './show/request.js';
import { inline, safe } from './terminal.js';

/** Each of these gives undefined on Ctrl-C, or when `signal` aborts. */
export async function askText(
  message: string,
  signal: AbortSignal,
  more: Partial<Parameters<typeof text>[0]> = {},
): Promise<string | undefined> {
  const validate = (value?: string): string | undefined =>
    value?.trim() ? undefined : 'Type something, or Ctrl-C to leave.';
  const typed = await text({ message, signal, output: process.stderr, validate, ...more });
  return isCancel(typed) ? undefined : (typed ?? '');
}

async function choose(message: string, labels: string[], signal: AbortSignal): Promise<number | undefined> {
  const options = labels.map((label, value) => ({ value, label: inline(label) }));
  const chosen = await select({ message, options, signal, output: process.stderr });
  return isCancel(chosen) ? undefined : chosen;
}

function whyNotJson(value = ''): string | undefined {
  try {
    jsonObject(value);
    return undefined;
  } catch (error) {
    return inline(messageOf(error));
  }
}

/** Tells apart requests that were opened together. */
function titleOf(request: PendingRequest): string {
  const gist = request.kind === 'approval' ? JSON.stringify(request.arguments ?? {}) : (request.question ?? '');
  return `${requestTitle(request)} (${request.id}): ${inline(oneLine(gist, 60))}`;
}

type Choice = [label: string, decide: () => Promise<Decision | undefined>];

export async function askDecision(request: PendingRequest, signal: AbortSignal): Promise<Decision | undefined> {
  const who = { id: request.id, by: accountName() };
  const approve = async (): Promise<Decision> => ({ ...who, action: 'approve' });
  const reject = async (): Promise<Decision | undefined> => {
    const reason = await askText('Why? The model is told. Enter skips this.', signal, { validate: undefined });
    return reason === undefined ? undefined : { ...who, action: 'reject', reason: reason || undefined };
  };
  const edit = async (): Promise<Decision | undefined> => {
    const initialValue = safe(JSON.stringify(request.arguments ?? {}));
    const typed = await askText('Arguments', signal, { initialValue, validate: whyNotJson });
    return typed === undefined ? undefined : { ...who, action: 'approve', arguments: jsonObject(typed) };
  };
  const reply = (message: string) => async (): Promise<Decision | undefined> => {
    const typed = await askText(message, signal);
    return typed === undefined ? undefined : { ...who, action: 'answer', text: typed };
  };
  const offered = (request.options ?? []).map(
    (option): Choice => [option, async () => ({ ...who, action: 'answer', text: option })],
  );
  // The first choice does no harm, since an Enter typed while the run was working would pick it.
  const choices = {
    approval: [
      ['Reject', reject],
      ['Approve', approve],
      ['Edit the arguments, then approve', edit],
    ],
    'unknown-outcome': [
      ['Say what happened', reply('What happened?')],
      ['Run it again', approve],
      ['Leave it unknown', reject],
    ],
    question: [...offered, ['Something else', reply('Your answer')]],
    handoff: [['Reply', reply('Your reply')]],
  }[request.kind] as Choice[];
  const labels = choices.map(([label]) => label);
  const chosen = choices.length === 1 ? 0 : await choose(titleOf(request), labels, signal);
  return chosen === undefined ? undefined : choices[chosen]?.[1]();
}
