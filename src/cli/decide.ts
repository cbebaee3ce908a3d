// What `approve`, `reject` and `answer` share.
import { ConfigError, RunError } from '../core/errors.js';
import { keepsMask } from '../core/masking.js';
import type { Decision, PendingRequest } from '../core/requests.js';
import { EXIT } from './exit.js';
import type { Session } from './session.js';
import { requestTitle } from './show/request.js';
import { inline, note, printJson } from './terminal.js';

type Unaddressed<Each> = Each extends Decision ? Omit<Each, 'id'> : never;

export function requireOpen(id: string, { open }: { open: boolean }): void {
  if (open) return;
  throw new RunError('closed', `Run ${id} has ended, so nothing was changed. \`errand status\` shows how.`);
}

function onlyRequest(runId: string, pending: PendingRequest[]): PendingRequest {
  const [first, second] = pending;
  if (!first) throw new RunError('closed', `Run ${runId} has no open request.`);
  if (!second) return first;
  const lines = pending.map((request) => `  ${request.id}  ${requestTitle(request)}`);
  throw new ConfigError(
    [`Run ${runId} has ${pending.length} open requests; name one after the run's id:`, ...lines].join('\n'),
  );
}

export async function decide(
  session: Session,
  runId: string,
  requestId: string | undefined,
  decision: Unaddressed<Decision>,
  json = false,
): Promise<number> {
  requireOpen(runId, await session.turnToRun(runId));
  const client = await session.client();
  // Read before any worker starts, which could let the request expire and open one that nobody has seen.
  const edit = decision.action === 'approve' ? decision.arguments : undefined;
  const pending = requestId && !edit ? [] : (await client.status(runId)).pending;
  const only = requestId ? undefined : onlyRequest(runId, pending);
  const id = requestId ?? only?.id ?? '';
  if (decision.action === 'answer' && decision.text === only?.id) {
    throw new ConfigError(`${id} is the request's id; the answer goes after it, in quotes.`);
  }
  const original = pending.find((request) => request.id === id)?.arguments ?? {};
  if (edit && keepsMask(original, edit)) {
    throw new ConfigError(`--arguments holds a masked number. \`errand status\` shows the exact arguments.`);
  }
  await session.keep({ run: runId });
  const reply = await client.decide(runId, { ...decision, id });
  if (json) printJson({ ...reply, id });
  const done = { approve: 'Approved', reject: 'Rejected', answer: 'Answered' }[decision.action];
  const what = only?.tool && decision.action !== 'answer' ? `${only.tool} (request ${id})` : `request ${id}`;
  note(inline(reply.accepted ? `${done} ${what}.` : `Not accepted: ${reply.reason}`));
  return reply.accepted ? EXIT.done : EXIT.failed;
}
