import type { Noted } from '../core/records.js';
import type { RunRef } from '../core/run.js';
import type { TraceEvent } from '../core/trace.js';
import { callModel } from './call-model.js';
import { callQuickTool, callTool, endCall } from './call-tool.js';
import { check } from './check.js';
import { compact } from './compact.js';
import { type Dependencies, reported } from './context.js';
import { notify } from './notify.js';
import { resolve } from './resolve.js';
import { vet } from './vet.js';

/** Returns the workflow's own events, which puts them in its history. */
async function note(dependencies: Dependencies, run: RunRef, events: TraceEvent[]): Promise<Noted> {
  return reported(dependencies, run, { type: 'noted', events });
}

const ACTIVITIES = { resolve, callModel, callTool, callQuickTool, endCall, compact, check, vet, notify, note };

export type Activities = {
  [Name in keyof typeof ACTIVITIES]: (typeof ACTIVITIES)[Name] extends (
    dependencies: Dependencies,
    ...args: infer Args
  ) => infer Result
    ? (...args: Args) => Result
    : never;
};

export function createActivities(dependencies: Dependencies): Activities {
  const bound = Object.entries(ACTIVITIES).map(([name, activity]) => [
    name,
    (activity as (dependencies: Dependencies) => unknown).bind(undefined, dependencies),
  ]);
  return Object.fromEntries(bound) as Activities;
}
