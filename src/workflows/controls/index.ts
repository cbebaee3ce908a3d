// The model activity has validated each control's arguments against its schema in tools/controls.ts.
import type { Control } from '../../core/setup.js';
import { endWith } from '../end-call.js';
import type { Slot } from '../progress.js';
import type { Run } from '../run.js';
import { askPerson } from './people.js';
import { updatePlan } from './plan.js';
import { runSubAgent } from './sub-agent.js';
import { waitFor } from './wait.js';

export function runControl(run: Run, slot: Slot, control: Control): Promise<void> {
  switch (control) {
    case 'ask_user':
      return askPerson(run, slot, 'question');
    case 'hand_off':
      return askPerson(run, slot, 'handoff');
    case 'wait':
      return waitFor(run, slot);
    case 'update_plan':
      return updatePlan(run, slot);
    case 'load_tools':
      return loadTools(run, slot);
    case 'agent':
      return runSubAgent(run, slot);
  }
}

function loadTools(run: Run, slot: Slot): Promise<void> {
  const group = `group:${slot.call.arguments.group}`;
  run.unlock(group);
  const names = run.setup.tools.filter((tool) => tool.unlockedBy === group).map((tool) => tool.name);
  return endWith(run, slot, true, `You can now call: ${names.join(', ')}`);
}
