import type { JsonObject } from '../../core/json.js';
import type { PlanItem } from '../../core/run.js';
import { endWith } from '../end-call.js';
import type { Slot } from '../progress.js';
import type { Run } from '../run.js';

function itemsOf(slot: Slot): PlanItem[] {
  return (slot.call.arguments.items as JsonObject[]).map((item) => ({
    text: String(item.text),
    done: item.done === true,
  }));
}

/** Ticking items off needs no new approval. */
export function changesPlan(run: Run, slot: Slot): boolean {
  const words = (items: PlanItem[] | undefined): string => JSON.stringify(items?.map((item) => item.text));
  return words(run.progress.plan) !== words(itemsOf(slot));
}

export function updatePlan(run: Run, slot: Slot): Promise<void> {
  const plan = itemsOf(slot);
  run.progress.plan = plan;
  run.note({ type: 'plan', plan }, 'Plan');
  const next = plan.find((item) => !item.done);
  return endWith(run, slot, true, next ? `Plan saved. Next: ${next.text}` : 'Plan saved. Every item is done.');
}
