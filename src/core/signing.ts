import { canonicalJson } from './json.js';
import type { Decision } from './requests.js';

/** What a decision's signature covers: the run, the request, who decided, and all that they said. */
export function signedText(runId: string, decision: Decision): string {
  const { action, id, by } = decision;
  const words = decision.action === 'answer' ? decision.text : decision.reason;
  const edited = decision.action === 'approve' ? decision.arguments : undefined;
  return canonicalJson([runId, id, action, by, words ?? null, edited ?? null]);
}
