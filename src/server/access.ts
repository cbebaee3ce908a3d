// Who may do what. The console imports this too, to offer only what the server would allow.
import type { PendingRequest } from '../core/requests.js';
import type { Approvers } from '../core/setup.js';
import type { Role } from '../project/server-settings.js';

export interface Caller {
  name: string;
  roles: Role[];
}

interface Owned {
  user?: string;
}

export function hasRole(caller: Caller, ...roles: Role[]): boolean {
  return caller.roles.some((role) => role === 'admin' || roles.includes(role));
}

export function readsRuns(caller: Caller): boolean {
  return hasRole(caller, 'view', 'start');
}

export function maySteer(caller: Caller, run: Owned): boolean {
  return hasRole(caller, 'admin') || (hasRole(caller, 'start') && run.user === caller.name);
}

export function mayRead(caller: Caller, run: Owned): boolean {
  return hasRole(caller, 'view') || maySteer(caller, run);
}

/** Why the caller may not decide the request; undefined when they may. */
export function refusalOf(
  caller: Caller,
  { run, request, rules }: { run: Owned; request: PendingRequest; rules?: Approvers },
): string | undefined {
  // A question is put to whoever asked for the work, and answering it allows nothing.
  if (request.kind === 'question' && maySteer(caller, run)) return undefined;
  if (!hasRole(caller, 'approve')) return 'Someone with the role approve must decide this.';
  // As in the run itself, an agent's approvers guard every other kind.
  if (request.kind === 'question') return undefined;
  if (rules?.approvers.length && !rules.approvers.includes(caller.name)) {
    return `Only ${rules.approvers.join(' or ')} may decide this.`;
  }
  if (rules?.notRequester && run.user === caller.name) return 'You started this run, so someone else must decide this.';
  return undefined;
}
