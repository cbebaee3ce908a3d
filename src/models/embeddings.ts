import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { durationSchema } from '../core/schemas.js';
import { createRedactor } from '../core/secrets.js';
import { toJson } from './body.js';
import { endpointSchema } from './config.js';
import { resolveEndpoint } from './endpoint.js';
import { classify } from './faults.js';
import type { Transport } from './transport.js';

export const embeddingsConfigSchema = endpointSchema.extend({
  dimensions: z.int().positive().optional(),
  /** Texts in one request. */
  batchSize: z.int().min(1).max(2048).optional(),
  timeout: durationSchema.prefault('60s'),
});

export type EmbeddingsConfig = z.output<typeof embeddingsConfigSchema>;
export type EmbeddingsConfigInput = z.input<typeof embeddingsConfigSchema>;

export interface Embedder {
  /** Vectors with different ids cannot be compared. */
  id: string;
  secrets: string[];
  /** One vector for each text, in order. */
  embed(texts: string[], signal?: AbortSignal): Promise<Float32Array[]>;
}

const RETRY_DELAYS_MS = [1000, 2000, 4000];
const LONGEST_WAIT_MS = 30_000;
/** Room for 8,192 dimensions, written out in full. */
const BYTES_PER_VECTOR = 256 * 1024;

const replySchema = z.object({
  data: z.array(z.object({ index: z.number().optional(), embedding: z.array(z.number()).min(1) })),
});

export function createEmbedder(config: EmbeddingsConfig, env: NodeJS.ProcessEnv): Embedder {
  const endpoint = resolveEndpoint('The embeddings model', config, env);
  const { model, dimensions, timeout } = config;
  const batchSize = config.batchSize ?? (endpoint.provider === 'qwen' ? 10 : 32);
  let transport: Promise<Transport> | undefined;

  async function embedBatch(texts: string[], signal: AbortSignal | undefined, attempt = 0): Promise<Float32Array[]> {
    transport ??= import('./transport.js').then(({ createTransport }) => createTransport(endpoint));
    // Providers refuse an empty text.
    const input = texts.map((text) => text || ' ');
    let reply: unknown;
    const ending = await (await transport)({
      path: '/embeddings',
      body: Buffer.from(toJson({ model, input, dimensions, encoding_format: 'float' })),
      signal,
      timeoutMs: timeout,
      maxTimeMs: timeout,
      maxValueBytes: texts.length * BYTES_PER_VECTOR,
      onValue(value): 'done' {
        reply = value;
        return 'done';
      },
    });
    if (ending.kind !== 'failed') return vectorsOf(reply, texts.length, endpoint.host);
    const { kind, message, retryAfterMs = 0 } = classify(ending.failure, endpoint, createRedactor(endpoint.secrets));
    const delay = Math.max(RETRY_DELAYS_MS[attempt] ?? Number.POSITIVE_INFINITY, retryAfterMs);
    if ((kind !== 'transient' && kind !== 'rate_limit') || delay > LONGEST_WAIT_MS) {
      throw new Error(`Could not embed text with ${model}. ${message}`);
    }
    await sleep(delay, undefined, { signal });
    return embedBatch(texts, signal, attempt + 1);
  }

  return {
    id: dimensions ? `${model}/${dimensions}` : model,
    secrets: endpoint.secrets,
    async embed(texts, signal): Promise<Float32Array[]> {
      const vectors: Float32Array[] = [];
      for (let start = 0; start < texts.length; start += batchSize) {
        vectors.push(...(await embedBatch(texts.slice(start, start + batchSize), signal)));
      }
      return vectors;
    },
  };
}

function vectorsOf(reply: unknown, count: number, host: string): Float32Array[] {
  const data = replySchema.safeParse(reply).data?.data;
  if (data?.length !== count) {
    throw new Error(`${host} did not give one vector for each text. Check that the model is an embeddings model.`);
  }
  return data.sort((a, b) => (a.index ?? 0) - (b.index ?? 0)).map(({ embedding }) => Float32Array.from(embedding));
}
