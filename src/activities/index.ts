import { Context } from '@temporalio/activity';
import type { Noted } from '../core/records.js';
import type { RunRef } from '../core/run.js';
import type { TraceEvent } from '../core/trace.js';
import { batchActivities } from './batch/index.js';
import { callModel } from './call-model.js';
import { callQuickTool, callTool, endCall } from './call-tool.js';
import { check } from './check.js';
import { checkDecision } from './check-decision.js';
import { compact } from './compact.js';
import { type Dependencies, reported } from './context.js';
import { loadAgent } from './load-agent.js';
import { notify } from './notify.js';

/** Returns the workflow's own events, which puts them in its history. */
async function note(dependencies: Dependencies, run: RunRef, events: TraceEvent[]): Promise<Noted> {
  return reported(dependencies, run, { type: 'noted', events: dependencies.project.redactor.json(events) });
}

const ACTIVITIES = {
  ...batchActivities,
  loadAgent,
  callModel,
  callTool,
  callQuickTool,
  endCall,
  compact,
  check,
  checkDecision,
  notify,
  note,
};

export type Activities = {
  [Name in keyof typeof ACTIVITIES]: (typeof ACTIVITIES)[Name] extends (
    dependencies: Dependencies,
    ...args: infer Args
  ) => infer Result
    ? (...args: Args) => Result
    : never;
};

type Activity = (...args: unknown[]) => Promise<unknown>;

export function createActivities(dependencies: Dependencies): Record<string, Activity> {
  const activities = Object.fromEntries(
    Object.entries(ACTIVITIES).map(([name, activity]) => [name, (activity as Activity).bind(undefined, dependencies)]),
  );
  // Takes the names that carry a label for Temporal's UI, such as `callQuickTool: calculate`.
  const labelled: Activity = async (...args) => {
    const { activityType } = Context.current().info;
    const activity = activities[activityType.split(':', 1)[0] ?? ''];
    if (!activity)
      throw new Error(`${activityType} is not an activity of Errand's. Give Errand a task queue of its own.`);
    return activity(...args);
  };
  return { ...activities, default: labelled };
}
