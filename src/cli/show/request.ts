import type { PendingRequest } from '../../core/requests.js';
import type { Session } from '../session.js';
import { inline, paint, quoted } from '../terminal.js';

export function requestTitle({ kind, tool = '' }: PendingRequest): string {
  const titles = {
    approval: `Approval needed for ${tool}`,
    question: 'The agent has a question',
    handoff: 'The agent hands over to a person',
    'unknown-outcome': `Nobody knows whether ${tool} took effect`,
  };
  return inline(titles[kind]);
}

/** The arguments are shown whole, since they are what a person approves. */
export function showRequest(request: PendingRequest): string {
  const { id, kind, why, question, options = [], diff, runId, expiresAt } = request;
  const isCall = kind === 'approval' || kind === 'unknown-outcome';
  const facts = [`request ${id}`, runId && `from ${runId}`, expiresAt && `expires ${localTime(expiresAt)}`];
  const section = (label: string, text?: string): string[] => (text ? [`    ${label}`, quoted(text)] : []);
  return [
    `${paint('yellow', `  ? ${requestTitle(request)}`)} ${paint('dim', inline(`(${facts.filter(Boolean).join(', ')})`))}`,
    ...(question ? [quoted([question, ...options.map((option, index) => `${index + 1}. ${option}`)].join('\n'))] : []),
    ...section('The model says:', why),
    ...section('Arguments:', isCall ? JSON.stringify(request.arguments ?? {}, null, 2) : undefined),
    ...section('Change:', diff),
  ].join('\n');
}

/** The commands that settle a request. */
export function showChoices(session: Session, runId: string, { id, kind }: PendingRequest): string {
  const [approve, reject] = ['approve', 'reject'].map((action) => session.hint(action, runId, id));
  const answer = session.hint('answer', runId, id, 'TEXT');
  const choices = {
    approval: [approve, reject],
    question: [answer],
    handoff: [answer],
    'unknown-outcome': [
      `${approve}  # run it again`,
      `${reject}  # leave it unknown`,
      `${answer}  # say what happened`,
    ],
  };
  return choices[kind].map((line) => `    ${line}`).join('\n');
}

export function localTime(iso: string): string {
  const at = new Date(iso);
  return new Date(at.getTime() - at.getTimezoneOffset() * 60_000).toISOString().slice(0, 19).replace('T', ' ');
}
