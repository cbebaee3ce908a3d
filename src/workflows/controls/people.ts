import { declined, UNANSWERED } from '../../core/notices.js';
import { endWith } from '../end-call.js';
import type { Slot } from '../progress.js';
import { ask } from '../requests.js';
import type { Run } from '../run.js';

export async function askPerson(run: Run, slot: Slot, kind: 'question' | 'handoff'): Promise<void> {
  const { question, summary, options } = slot.call.arguments;
  const verdict = await ask(run, slot, {
    kind,
    tool: slot.call.name,
    question: String(kind === 'question' ? question : summary),
    options: Array.isArray(options) ? options.map(String) : undefined,
  });
  if (verdict.action === 'answer') return endWith(run, slot, true, verdict.text);
  return endWith(run, slot, false, verdict.action === 'reject' ? declined(verdict.by, verdict.reason) : UNANSWERED);
}
