// OpenTelemetry spans in the GenAI conventions, made from trace events. A run moves between workers and outlives
// them, so no span is held open: ids come from the run's key, and each span is written once its work has ended.
// Spans carry names, counts and outcomes, never the text of a task, a reply or a result.
import { createHash } from 'node:crypto';
import type { Attributes } from '@opentelemetry/api';
import type { RunRef } from '../core/run.js';
import type { TraceEvent } from '../core/trace.js';
import type { TokenUsage } from '../core/usage.js';

export interface Telemetry {
  observe(run: RunRef, event: TraceEvent): void;
  /** Sends what is buffered. It never throws: a collector that is down cannot fail a worker. */
  close(): Promise<void>;
}

interface SpanPlan {
  name: string;
  /** Unique within the run, so that an event seen twice gives the same span. */
  identity: string;
  attributes: Attributes;
  ms?: number;
  remote?: boolean;
  error?: string;
}

const ROOT = 'run';

function usageAttributes(usage: TokenUsage): Attributes {
  return {
    'gen_ai.usage.input_tokens': usage.inputTokens,
    'gen_ai.usage.output_tokens': usage.outputTokens,
    'gen_ai.usage.cache_read.input_tokens': usage.cachedTokens,
    'gen_ai.usage.reasoning.output_tokens': usage.reasoningTokens,
    'errand.cost_usd': usage.costUsd ?? undefined,
  };
}

function chat(model: string, attributes: Attributes = {}): Omit<SpanPlan, 'identity'> {
  return {
    name: `chat ${model}`,
    remote: true,
    // The conventions name the provider by the protocol that the client speaks, which is always OpenAI's here.
    attributes: {
      'gen_ai.operation.name': 'chat',
      'gen_ai.provider.name': 'openai',
      'gen_ai.request.model': model,
      ...attributes,
    },
  };
}

function executeTool(tool: string, callId?: string): Omit<SpanPlan, 'identity'> {
  return {
    name: `execute_tool ${tool}`,
    attributes: { 'gen_ai.operation.name': 'execute_tool', 'gen_ai.tool.name': tool, 'gen_ai.tool.call.id': callId },
  };
}

function planSpan(run: RunRef, event: TraceEvent, sinceStart: number): SpanPlan | undefined {
  const identity = `${event.type} ${event.step} ${event.at}`;
  switch (event.type) {
    case 'model':
      return {
        ...chat(event.model, { 'gen_ai.response.model': event.model, ...usageAttributes(event.usage) }),
        identity,
        ms: event.ms,
        error: event.outcome === 'reply' ? undefined : event.outcome,
      };
    case 'tool':
      return {
        ...executeTool(event.tool, event.callId),
        identity: `${identity} ${event.callId}`,
        ms: event.ms,
        error: event.ok ? undefined : 'tool_error',
      };
    case 'fault':
      return {
        ...(event.of === 'model' ? chat(event.name) : executeTool(event.name)),
        identity: `${identity} ${event.name} ${event.attempt}`,
        error: event.kind,
      };
    case 'decision':
      return {
        name: `decision ${event.action}`,
        identity: `decision ${event.id}`,
        attributes: { 'gen_ai.tool.name': event.tool, 'errand.decision.identity': event.identity },
      };
    case 'checks':
      return { name: 'checks', identity, attributes: {}, error: event.passed ? undefined : 'check_failed' };
    case 'ended':
      return {
        name: `invoke_agent ${run.agent}`,
        identity: ROOT,
        ms: sinceStart,
        attributes: {
          'gen_ai.operation.name': 'invoke_agent',
          'gen_ai.provider.name': 'openai',
          'errand.status': event.result.status,
          'errand.verified': event.result.verified,
          ...usageAttributes(event.result.usage),
        },
        error: event.result.status === 'failed' ? event.result.reason : undefined,
      };
    default:
      return undefined;
  }
}

function tracesUrl(env: NodeJS.ProcessEnv): string | undefined {
  if (env.OTEL_SDK_DISABLED?.toLowerCase() === 'true' || env.OTEL_TRACES_EXPORTER === 'none') return undefined;
  const base = env.OTEL_EXPORTER_OTLP_ENDPOINT?.replace(/\/$/, '');
  const url = env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT || (base ? `${base}/v1/traces` : undefined);
  if (url && (env.OTEL_EXPORTER_OTLP_TRACES_PROTOCOL || env.OTEL_EXPORTER_OTLP_PROTOCOL) === 'grpc') {
    process.emitWarning(
      "Errand sends no spans, because the OTLP protocol is set to grpc. Use http/protobuf and the collector's HTTP port.",
    );
    return undefined;
  }
  return url;
}

function hexId(text: string, length: number): string {
  return createHash('sha256').update(text).digest('hex').slice(0, length);
}

/** Undefined, with nothing loaded, when no OTLP endpoint is set. */
export async function createTelemetry(env: NodeJS.ProcessEnv): Promise<Telemetry | undefined> {
  const url = tracesUrl(env);
  if (!url) return undefined;
  const [api, sdk, resources, { OTLPTraceExporter }, { LRUCache }] = await Promise.all([
    import('@opentelemetry/api'),
    import('@opentelemetry/sdk-trace'),
    import('@opentelemetry/resources'),
    import('@opentelemetry/exporter-trace-otlp-proto'),
    import('lru-cache'),
  ]);

  let ids = { traceId: '', spanId: '' };
  // The provider is never registered globally, so a host service keeps its own OpenTelemetry setup.
  const provider = new sdk.TracerProvider({
    resource: resources
      .defaultResource()
      .merge(resources.resourceFromAttributes({ 'service.name': env.OTEL_SERVICE_NAME || 'errand' }))
      .merge(resources.detectResources({ detectors: [resources.envDetector] })),
    idGenerator: { generateTraceId: () => ids.traceId, generateSpanId: () => ids.spanId },
    spanProcessors: [
      new sdk.BatchSpanProcessor({ exporter: new OTLPTraceExporter({ url, timeoutMillis: 3000 }), maxQueueSize: 8192 }),
    ],
  });
  const tracer = provider.getTracer('errand');
  const firstSeen = new LRUCache<string, number>({ max: 20_000 });

  return {
    observe(run, event) {
      const at = Date.parse(event.at);
      const startedAt = firstSeen.get(run.key) ?? at - ('ms' in event ? event.ms : 0);
      firstSeen.set(run.key, startedAt);
      const plan = planSpan(run, event, at - startedAt);
      if (!plan) return;

      const spanIdOf = (identity: string): string => hexId(`${run.key} ${identity}`, 16);
      ids = { traceId: hexId(run.key, 32), spanId: spanIdOf(plan.identity) };
      const root = { traceId: ids.traceId, spanId: spanIdOf(ROOT), traceFlags: api.TraceFlags.SAMPLED };
      const span = tracer.startSpan(
        plan.name,
        {
          kind: plan.remote ? api.SpanKind.CLIENT : api.SpanKind.INTERNAL,
          startTime: new Date(at - (plan.ms ?? 0)),
          attributes: {
            ...plan.attributes,
            'gen_ai.agent.name': run.agent,
            'gen_ai.conversation.id': run.id,
            'errand.step': event.step,
            'error.type': plan.error,
          },
        },
        plan.identity === ROOT ? api.ROOT_CONTEXT : api.trace.setSpanContext(api.ROOT_CONTEXT, root),
      );
      if (plan.error) span.setStatus({ code: api.SpanStatusCode.ERROR });
      span.end(new Date(at));
    },
    close: () => provider.shutdown().catch(() => undefined),
  };
}
