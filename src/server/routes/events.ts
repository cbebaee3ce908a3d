import { z } from '@hono/zod-openapi';
import { type SSEStreamingApi, streamSSE } from 'hono/streaming';
import type { ServerContext } from '../context.js';
import { ApiError, toApiError } from '../errors.js';
import { createFeeds, type FeedItem } from '../feeds.js';
import { type Api, operation, refusals, runParams } from './operation.js';

const MAX_STREAMS_PER_TOKEN = 1000;
/** Proxies commonly close a connection that has been silent for a minute. */
const KEEP_ALIVE_MS = 15_000;

const seq = z
  .string()
  .regex(/^\d{1,15}$/, 'expected the id of an event, a whole number')
  .optional();

function send(stream: SSEStreamingApi, item: FeedItem): Promise<void> {
  if (item.kind === 'event') return stream.writeSSE({ event: 'trace', id: String(item.seq), data: item.json });
  const { step, offset, text } = item;
  return stream.writeSSE({ event: 'text', data: JSON.stringify({ step, offset, text }) });
}

export function addEventRoutes(app: Api, { project, client, runs, closing, onError }: ServerContext): void {
  const feeds = createFeeds({ client, streams: project.storage.streams });
  const open = new Map<string, Set<AbortController>>();
  closing.addEventListener('abort', () => {
    for (const streams of open.values()) for (const stream of streams) stream.abort();
  });

  app.openapi(
    {
      method: 'get',
      path: '/api/runs/{id}/events',
      ...operation('followRun', "Follow a run's events and the model's words", 'view', 'start'),
      request: {
        params: runParams,
        query: z.strictObject({ after: seq }),
        headers: z.object({ 'last-event-id': seq }),
      },
      responses: {
        200: {
          description: 'Server-sent events named `trace`, `text` and, last, `end`.',
          content: { 'text/event-stream': { schema: z.string() } },
        },
        ...refusals,
      },
    },
    async (c) => {
      const { caller } = c.var;
      const run = await runs.readable(caller, c.req.valid('param').id);
      const after = Number(c.req.valid('header')['last-event-id'] ?? c.req.valid('query').after ?? 0);
      // Hono answers HEAD through this handler and drops the body, which would leave a stream that nobody closes.
      if (c.req.method === 'HEAD') return c.body(null, 200, { 'Content-Type': 'text/event-stream' });
      const streams = open.get(caller.name) ?? new Set();
      open.set(caller.name, streams);
      if (streams.size >= MAX_STREAMS_PER_TOKEN) {
        throw new ApiError('too_many', `This token has ${MAX_STREAMS_PER_TOKEN} streams open. Close one first.`);
      }

      c.header('X-Accel-Buffering', 'no');
      return streamSSE(c, async (stream) => {
        const gone = c.req.raw.signal;
        if (gone.aborted || closing.aborted) return;
        const stop = new AbortController();
        const leave = (): void => stop.abort();
        streams.add(stop);
        stream.onAbort(leave);
        gone.addEventListener('abort', leave);
        const keepAlive = setInterval(() => void stream.write(':\n\n'), KEEP_ALIVE_MS);
        try {
          await stream.write('retry: 1000\n\n');
          for await (const item of feeds.follow(run, after, stop.signal)) await send(stream, item);
          if (!stop.signal.aborted) await stream.writeSSE({ event: 'end', data: '{}' });
        } catch (error) {
          // A stream that closes without `end` tells its reader to come back.
          if (!stop.signal.aborted && toApiError(error).code === 'internal') onError(error);
        } finally {
          clearInterval(keepAlive);
          streams.delete(stop);
        }
      });
    },
  );
}
