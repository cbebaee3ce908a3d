// The shapes of the HTTP API. They check requests, make /openapi.json, and give the console its types.
import { z } from '@hono/zod-openapi';
import { RUN_STATES } from '../core/client.js';
import type { Json, JsonObject } from '../core/json.js';
import type { PendingRequest } from '../core/requests.js';
import { FAILURE_REASONS, type RunResult } from '../core/run.js';
import { MAX_MESSAGE_BYTES } from '../core/signals.js';
import { ROLES } from '../project/server-settings.js';
import { ERROR_CODES } from './errors.js';

// Bodies come from JSON.parse, so any value in them is JSON.
const json = z.unknown() as z.ZodType<Json>;
const jsonObject = z.record(z.string(), z.unknown()) as z.ZodType<JsonObject>;
const moment = z.iso.datetime();

export const nameSchema = z
  .string()
  .min(1)
  .refine((text) => Buffer.byteLength(text) <= 1000, 'is over 1,000 bytes')
  .refine((text) => !/[\p{Cc}\p{Cs}]/u.test(text), 'holds a control character');

const words = z
  .string()
  .refine((text) => Buffer.byteLength(JSON.stringify(text)) <= MAX_MESSAGE_BYTES, 'is over 64 KB');
const message = words.refine((text) => text.trim() !== '', 'is empty');
const lines = z.union([z.string(), z.array(z.string())]).optional();

export const errorSchema = z
  .object({ error: z.object({ code: z.enum(ERROR_CODES), message: z.string(), field: z.string().optional() }) })
  .openapi('Error');

export const startSchema = z
  .strictObject({
    agent: nameSchema,
    task: z
      .union(
        [
          z.string(),
          z.strictObject({ goal: z.string(), input: lines, output: lines, constraints: lines, acceptance: lines }),
        ],
        { error: 'expected text, or a brief with a goal and optionally input, output, constraints and acceptance' },
      )
      .optional(),
    inputs: jsonObject.optional(),
    limits: z
      .strictObject({
        steps: z.int().positive(),
        time: z.string(),
        failures: z.int().positive(),
        tokens: z.int().positive(),
        costUsd: z.number().positive(),
        deadline: z.string(),
      })
      .partial()
      .optional(),
    chat: z.boolean().optional(),
  })
  .openapi('Start');

export const startedSchema = z.object({ id: z.string(), started: z.boolean() }).openapi('Started');

export const decisionSchema = z
  .discriminatedUnion('action', [
    z.strictObject({ action: z.literal('approve'), arguments: jsonObject.optional(), reason: words.optional() }),
    z.strictObject({ action: z.literal('reject'), reason: words.optional() }),
    z.strictObject({ action: z.literal('answer'), text: message }),
  ])
  .openapi('Decision');

export const saySchema = z.strictObject({ text: message });
export const acceptedSchema = z.object({ accepted: z.literal(true) });

export const runFilterSchema = z.strictObject({
  agent: nameSchema.optional(),
  state: z.enum(RUN_STATES).optional(),
  user: nameSchema.optional(),
  parent: nameSchema.optional(),
  search: nameSchema.optional(),
  before: nameSchema.optional().describe('The `next` of the page before.'),
  limit: z.coerce.number().int().min(1).max(500).default(50),
});

const usageSchema = z
  .object({
    steps: z.int(),
    toolCalls: z.int(),
    inputTokens: z.int(),
    outputTokens: z.int(),
    cachedTokens: z.int(),
    reasoningTokens: z.int(),
    hiddenTokens: z.int().optional(),
    costUsd: z.number().nullable(),
  })
  .openapi('Usage');

const resultSchema: z.ZodType<RunResult> = z
  .object({
    status: z.enum(['completed', 'failed', 'cancelled']),
    reason: z.enum(['answered', 'cancelled', 'terminated', ...FAILURE_REASONS]),
    message: z.string().optional(),
    answer: z.string(),
    output: json.optional(),
    verified: z.boolean(),
    checks: z.array(
      z.object({
        name: z.string(),
        passed: z.boolean(),
        by: z.enum(['code', 'model']),
        message: z.string().optional(),
      }),
    ),
    files: z.array(z.string()),
    effects: z.array(
      z.object({
        tool: z.string(),
        arguments: jsonObject,
        outcome: z.enum(['done', 'failed', 'rejected', 'unknown']),
        by: z.string().nullable(),
        note: z.string().optional(),
        runId: z.string().optional(),
      }),
    ),
    effectsOmitted: z.int().optional(),
    masked: z.record(z.string(), z.int()).optional(),
    usage: usageSchema,
    timeMs: z.number(),
    faults: z.object({ total: z.int(), rateLimits: z.int() }),
  })
  .openapi('Result');

const requestSchema: z.ZodType<PendingRequest> = z
  .object({
    id: z.string(),
    kind: z.enum(['approval', 'question', 'handoff', 'unknown-outcome']),
    step: z.int(),
    tool: z.string().optional(),
    arguments: jsonObject.optional(),
    question: z.string().optional(),
    options: z.array(z.string()).optional(),
    why: z.string().optional(),
    diff: z.string().optional(),
    runId: z.string().optional(),
    openedAt: moment,
    expiresAt: moment.nullable(),
  })
  .openapi('Request');

const runHead = { id: z.string(), agent: z.string(), user: z.string().optional() };
const runLife = { state: z.enum(RUN_STATES), startedAt: moment, closedAt: moment.optional() };

export const openRequestSchema = z
  .object({
    run: z.object({ ...runHead, task: z.string().optional() }),
    request: requestSchema,
    refusal: z.string().optional().describe('Why the caller may not decide this request. Absent when they may.'),
  })
  .openapi('OpenRequest');

export const inboxSchema = z.object({
  requests: z.array(openRequestSchema),
  total: z.int(),
  decidable: z.int().describe('How many the caller may decide. These come first.'),
});

const runRowSchema = z
  .object({ ...runHead, ...runLife, task: z.string(), steps: z.int(), costUsd: z.number().nullable() })
  .openapi('RunRow');

export const runListSchema = z.object({ runs: z.array(runRowSchema), next: z.string().optional() });

export const runViewSchema = z
  .object({
    ...runHead,
    ...runLife,
    step: z.int(),
    note: z.string(),
    detail: z.string().optional(),
    plan: z.array(z.object({ text: z.string(), done: z.boolean() })).optional(),
    usage: usageSchema,
    requests: z.array(openRequestSchema),
    ignored: z
      .array(z.object({ signal: z.string(), reason: z.string(), at: moment }))
      .describe('The last few messages and signals that changed nothing.'),
    result: resultSchema.optional(),
    steerable: z.boolean().describe('Whether the caller may talk to, pause and cancel this run.'),
    temporalUrl: z.string().optional(),
  })
  .openapi('Run');

export const meSchema = z.object({
  name: z.string(),
  roles: z.array(z.enum(ROLES)),
  codec: z.boolean().describe('Whether runs are encrypted and the caller may use the codec endpoint.'),
});

export const agentListSchema = z.object({
  agents: z.array(
    z.object({
      name: z.string(),
      description: z.string().optional(),
      goal: z.string().optional().describe("The goal of the agent's template, if it has one."),
      inputs: z.array(z.object({ name: z.string(), default: json.optional() })).describe('What the template names.'),
    }),
  ),
});

export const batchProgressSchema = z.object({
  agent: z.string(),
  total: z.int(),
  done: z.int(),
  failed: z.int(),
  running: z.int(),
  concurrency: z.number(),
  costUsd: z.number().nullable(),
  etaMs: z.number().nullish(),
});

export const batchSchema = z
  .object({ id: z.string(), ...runLife, message: z.string().optional(), progress: batchProgressSchema.optional() })
  .openapi('Batch');

export const statsFilterSchema = z.strictObject({
  agent: nameSchema.optional(),
  since: nameSchema.optional().describe('A duration such as `7d`, or a date and time.'),
});

const counts = <Name extends string>(...names: Name[]): Record<Name, z.ZodNumber> =>
  Object.fromEntries(names.map((name) => [name, z.number()])) as Record<Name, z.ZodNumber>;

const figures = {
  ...counts('runs', 'open', 'completed', 'failed', 'cancelled', 'verified', 'retries', 'steps', 'toolCalls'),
  ...counts('inputTokens', 'outputTokens', 'costUsd', 'unpriced'),
  completionRate: z.number().nullable(),
  durationMs: z.object(counts('p50', 'p90', 'p95', 'p99', 'max')).nullable(),
};

export const statsSchema = z
  .object({
    ...figures,
    reasons: z.array(z.object({ reason: z.string(), runs: z.number() })),
    agents: z.array(z.object({ agent: z.string(), ...figures })),
    tools: z.array(z.object({ tool: z.string(), ...counts('calls', 'failures', 'retries', 'meanMs') })),
    faults: z.array(z.object({ of: z.enum(['model', 'tool']), name: z.string(), kind: z.string(), count: z.number() })),
    hours: z.array(z.object({ hour: moment, ...figures })),
  })
  .openapi('Statistics');

export type AgentList = z.output<typeof agentListSchema>;
export type Batch = z.output<typeof batchSchema>;
export type DecisionBody = z.output<typeof decisionSchema>;
export type Inbox = z.output<typeof inboxSchema>;
export type Me = z.output<typeof meSchema>;
export type OpenRequest = z.output<typeof openRequestSchema>;
export type RunList = z.output<typeof runListSchema>;
export type RunRow = z.output<typeof runRowSchema>;
export type RunView = z.output<typeof runViewSchema>;
export type Statistics = z.output<typeof statsSchema>;
