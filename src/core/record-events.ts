import type { Recorded } from './records.js';
import type { TraceEvent } from './trace.js';
import { briefOf } from './transcript.js';

/** The trace events that one activity's result tells. Live observers and history readers both go through here. */
export function eventsOf(record: Recorded, at: string): TraceEvent[] {
  switch (record.type) {
    case 'resolved': {
      const { run, definition, parent, chat, reveal, rehearsal } = record.setup;
      const { agent, user, key } = run;
      const task = briefOf(record.entries);
      const step = record.inherited?.step ?? 0;
      return [
        {
          type: 'started',
          at,
          step,
          agent,
          user,
          task,
          key,
          definition,
          parent,
          chat,
          reveal,
          eval: rehearsal && true,
        },
      ];
    }
    case 'reply':
    case 'mistake':
    case 'refusal': {
      const { step, model, usage, ms } = record;
      const { text, calls } = record.type === 'reply' ? record.entry : { text: record.message, calls: [] };
      return [
        {
          type: 'model',
          at,
          step,
          outcome: record.type,
          model,
          text,
          calls: calls.map((call) => ({ id: call.id, name: call.name, arguments: call.arguments })),
          usage,
          contextTokens: usage.inputTokens,
          ms,
        },
      ];
    }
    case 'fault': {
      const { step, name, attempt, fault } = record;
      return [{ type: 'fault', at, step, of: 'model', name, kind: fault.kind, attempt, message: fault.message }];
    }
    case 'result': {
      const { step, callId, tool, ok, text, stored } = record.entry;
      return [{ type: 'tool', at, step, callId, tool, ok, text, stored, ms: record.ms }];
    }
    case 'tool-fault': {
      const { step, name, attempt, message } = record;
      const kind = record.kind === 'fatal' ? 'permanent' : 'transient';
      return [{ type: 'fault', at, step, of: 'tool', name, kind, attempt, message }];
    }
    case 'compacted': {
      const { entry, from, to, by, usage } = record;
      return [{ type: 'summary', at, step: entry.step, text: entry.text, replaced: to - from, by, usage }];
    }
    case 'checked': {
      const { step, passed, checks, citations, ungrounded, usage } = record;
      return [{ type: 'checks', at, step, passed, checks, citations, ungrounded, usage }];
    }
    case 'noted':
      return record.events;
    default:
      return [];
  }
}
