import { type HistoryItem, traceOf } from '../../core/history.js';
import type { Setup } from '../../core/setup.js';
import type { RunEvent } from '../../core/trace.js';
import type { ErrandClient } from '../../starter.js';
import { readHistory } from '../../temporal/history.js';
import { notStartedYet } from '../../temporal/trace.js';

/** A run and its sub-agents, as history has them. Nothing is masked, since a case may expect any argument. */
export interface Family {
  /** What the run was started with. */
  input: unknown;
  /** The run's own comes first. Empty when its input was refused. */
  setups: Setup[];
  events: RunEvent[];
}

export async function readFamily({ temporal }: ErrandClient, id: string): Promise<Family> {
  const family: Family = { input: undefined, setups: [], events: [] };
  async function* noting(runId: string): AsyncIterable<HistoryItem> {
    for await (const item of readHistory(temporal, runId)) {
      if (item.kind === 'input') family.input ??= item.input;
      if (item.kind === 'record' && item.record.type === 'resolved') family.setups.push(item.record.setup);
      yield item;
    }
  }
  async function read(runId: string): Promise<void> {
    for await (const event of traceOf(runId, noting(runId))) {
      family.events.push(event);
      if (event.type === 'child') await read(event.childId).catch(notStartedYet);
    }
  }
  await read(id);
  return family;
}
