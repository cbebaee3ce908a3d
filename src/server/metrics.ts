import { Counter, collectDefaultMetrics, Histogram, Registry } from 'prom-client';
import type { RunRef } from '../core/run.js';
import type { TraceEvent } from '../core/trace.js';

/** One process's Prometheus metrics. Give `observe` to the worker, and the whole to the server that shows them. */
export interface Metrics {
  registry: Registry;
  observe(run: RunRef, event: TraceEvent): void;
}

const SECONDS = [0.01, 0.05, 0.25, 1, 2.5, 5, 10, 30, 60, 300];
/** A model can call a tool by any name, and each name would be a series for ever. */
const MAX_TOOL_NAMES = 500;

export function createMetrics(): Metrics {
  const registry = new Registry();
  collectDefaultMetrics({ register: registry });
  const counter = (name: string, help: string, labelNames: string[]): Counter =>
    new Counter({ name: `errand_${name}_total`, help, labelNames, registers: [registry] });
  const timer = (name: string, help: string, labelNames: string[]): Histogram =>
    new Histogram({ name: `errand_${name}_seconds`, help, labelNames, buckets: SECONDS, registers: [registry] });

  const started = counter('runs_started', 'Runs started.', ['agent']);
  const ended = counter('runs_ended', 'Runs ended.', ['agent', 'status', 'reason']);
  const tokens = counter('tokens', 'Tokens of model calls.', ['agent', 'model', 'type']);
  const cost = counter('cost_usd', 'Cost of model calls whose price is known.', ['agent', 'model']);
  const faults = counter('faults', 'Failed attempts of models and tools.', ['agent', 'of', 'name', 'kind']);
  const decisions = counter('decisions', 'Requests to people that were closed.', ['agent', 'action']);
  const modelCalls = timer('model_call', 'Duration of model calls.', ['agent', 'model', 'outcome']);
  const toolCalls = timer('tool_call', 'Duration of tool calls.', ['agent', 'tool', 'outcome']);
  const toolNames = new Set<string>();

  function observe({ agent }: RunRef, event: TraceEvent): void {
    switch (event.type) {
      case 'started':
        started.inc({ agent });
        break;
      case 'ended':
        ended.inc({ agent, status: event.result.status, reason: event.result.reason });
        break;
      case 'model':
        modelCalls.observe({ agent, model: event.model, outcome: event.outcome }, event.ms / 1000);
        tokens.inc({ agent, model: event.model, type: 'input' }, event.usage.inputTokens);
        tokens.inc({ agent, model: event.model, type: 'output' }, event.usage.outputTokens);
        if (event.usage.costUsd !== null) cost.inc({ agent, model: event.model }, event.usage.costUsd);
        break;
      case 'tool': {
        if (event.ok || toolNames.size < MAX_TOOL_NAMES) toolNames.add(event.tool);
        const tool = toolNames.has(event.tool) ? event.tool : 'other';
        toolCalls.observe({ agent, tool, outcome: event.ok ? 'ok' : 'failed' }, event.ms / 1000);
        break;
      }
      case 'fault':
        faults.inc({ agent, of: event.of, name: event.name, kind: event.kind });
        break;
      case 'decision':
        decisions.inc({ agent, action: event.action });
        break;
    }
  }

  return { registry, observe };
}
