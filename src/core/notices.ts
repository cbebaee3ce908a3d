// What the loop itself says to the model.
import type { CheckResult, PlanItem } from './run.js';
import { clip, oneLine } from './text.js';

export const LOOP_WARNING =
  'You already made that call and got the same result. Repeating it will end the run. Use the result, try something else, or give your answer.';

export const PLAN_FIRST = 'Not done: first have a plan accepted through update_plan.';

export function planText(plan: readonly PlanItem[]): string {
  return plan.map((item) => `- [${item.done ? 'x' : ' '}] ${item.text}`).join('\n');
}

export function reminder(brief: string, note: string): string {
  const goal = oneLine(brief.split('\n\n', 1)[0] ?? '', 400);
  return `A reminder, which needs no reply. ${goal.startsWith('Goal:') ? goal : `Goal: ${goal}`}\n${note}`;
}

/** Every check of a missing file says the same, so each message comes once unless `repeats` is set. */
export function failedChecks(checks: readonly CheckResult[], repeats = false): string {
  const lines = checks.filter((check) => !check.passed).map((check) => `- ${check.message ?? check.name}`);
  return clip((repeats ? lines : [...new Set(lines)]).join('\n'), 12_000);
}

export function repairRequest(checks: readonly CheckResult[], repeats: boolean): string {
  return `Your answer was not accepted. These checks failed:\n${failedChecks(checks, repeats)}\nFix each one, with tools where needed, then give your whole answer again.`;
}

export function stepCritique(checks: readonly CheckResult[]): string {
  return `A review of your last step found:\n${failedChecks(checks, true)}`;
}

export function rejected(by: string, reason: string | undefined): string {
  return `Not done: ${by} rejected this call${reason ? `, saying: ${reason}` : '.'}\nDo not ask for it again unchanged, and say in your answer that it was not done.`;
}

export const EXPIRED = 'Not done: nobody approved this call in time. Say in your answer that it was not done.';
export const UNANSWERED = 'Nobody answered in time. Go on without an answer if that is safe, and say so.';

export function declined(by: string, reason: string | undefined): string {
  return `${by} declined to answer${reason ? `, saying: ${reason}` : '.'}`;
}

export const STILL_IN_DOUBT =
  'An earlier attempt may have taken effect. Do not repeat it in any way, and say in your answer that its outcome is unknown.';

export function leftUnknown(cause: string, reason: string | undefined): string {
  return `It is not known whether this call took effect (${cause}). A person chose not to run it again${reason ? `, saying: ${reason}` : '.'}\nDo not repeat it, and say in your answer that its outcome is unknown.`;
}

export function doubtQuestion(tool: string, cause: string): string {
  return `It is not known whether ${tool} took effect: ${cause}\nA worker that froze during the call may still complete it late. Check the outside system, then answer with the result if it did happen, approve to run it again, or reject to leave it unknown.`;
}

/** One line of what is done and what is next. */
export function progressNote(
  calls: Readonly<Record<string, number>>,
  plan: readonly PlanItem[] | undefined,
  next: string,
): string {
  const made = Object.entries(calls).map(([tool, times]) => (times > 1 ? `${tool} ×${times}` : tool));
  const ticked = (plan ?? []).filter((item) => item.done).map((item) => item.text);
  const done = (ticked.length > 0 ? ticked : made).slice(-6).join(', ') || 'nothing yet';
  return `Done: ${oneLine(done, 200)}. Next: ${oneLine(plan?.find((item) => !item.done)?.text ?? next, 160)}`;
}
