import { createParser } from 'eventsource-parser';
import { expect } from 'vitest';
import { type ServerOptions, startServer } from '../../src/server/server.js';
import { cipherFromEnv } from '../../src/storage/cipher.js';
import { openStorage } from '../../src/storage/storage.js';
import { answer, call } from '../../src/testing/index.js';
import { type Cleanup, type StageOptions, until, type useTemporal } from '../support/harness.js';

const ROLES = {
  admin: ['admin'],
  viewer: ['view'],
  sales: ['start'],
  support: ['start'],
  finance: ['approve'],
  manager: ['view', 'start', 'approve'],
  auditor: ['audit'],
};

export type Person = keyof typeof ROLES;
export const tokenOf = (person: Person) => `${person}-0123456789abcdef`;

/** Asks for one refund, then says how it went. */
export const refundOnce =
  (args: object = { order: 'A-1', amount: 40 }) =>
  ({ step }: { step: number }) =>
    step === 1 ? { ...call('refund', args), text: 'The parcel was lost.' } : answer('It is settled.');

/** A worker and a server with one token for each person above. No test may make the server meet an unexpected error. */
export async function serve(
  temporal: ReturnType<typeof useTemporal>,
  context: Cleanup,
  options: StageOptions & { server?: Partial<ServerOptions> },
) {
  const people = Object.keys(ROLES) as Person[];
  const tokens = people.map((person) => [person, { tokenEnv: `TOKEN_${person}`, roles: ROLES[person] }]);
  const stage = await temporal.stage(context, {
    ...options,
    env: { ...Object.fromEntries(people.map((person) => [`TOKEN_${person}`, tokenOf(person)])), ...options.env },
    settings: { ...options.settings, server: { tokens: Object.fromEntries(tokens), ...options.settings?.server } },
  });
  // With storage of its own, the server shares only the database with the worker, as another process would.
  const { root, env, settings } = stage.project;
  const storage = openStorage(settings.storage, root, env, { cipher: cipherFromEnv(env) });
  const project = Object.create(stage.project, { storage: { value: storage } });
  const errors: unknown[] = [];
  const begin = (port: number) =>
    startServer({ project, client: stage.client, port, onError: (error) => errors.push(error), ...options.server });
  let server = await begin(0);
  const { url, loginUrl } = server;
  context.onTestFinished(async () => {
    await server.close();
    await storage.close();
    expect(errors).toEqual([]);
  });

  function as(person?: Person) {
    const send = (path: string, init: RequestInit = {}) =>
      fetch(url + path, {
        ...init,
        headers: { ...(person && { authorization: `Bearer ${tokenOf(person)}` }), ...init.headers },
      });
    const read = async (response: Response) => ({ status: response.status, body: (await response.json()) as any });
    const get = (path: string) => send(path).then(read);
    const post = (path: string, body: unknown = {}, headers = {}) =>
      send(path, {
        method: 'POST',
        body: typeof body === 'string' ? body : JSON.stringify(body),
        headers: { 'content-type': 'application/json', ...headers },
      }).then(read);
    const when = (path: string, ready: (body: any) => unknown) =>
      until(async () => {
        const { status, body } = await get(path);
        return status === 200 && ready(body) ? body : undefined;
      });
    return {
      send,
      get,
      post,
      when,
      start: async (body = {}): Promise<string> =>
        (await post('/api/runs', { agent: 'a', task: 'Do the job.', ...body })).body.id,
      /** The path of the run's first open request. */
      request: async (id: string) =>
        `/api/runs/${id}/requests/${(await when(`/api/runs/${id}`, (run) => run.requests.length)).requests[0].request.id}`,
      result: async (id: string) => (await when(`/api/runs/${id}`, (run) => run.result)).result,
      /** `seen` fills as events come, and `closed` resolves when the stream does. */
      async follow(id: string, headers = {}) {
        const response = await send(`/api/runs/${id}/events`, { headers });
        const seen: { event?: string; id?: string; data: any }[] = [];
        const parser = createParser({ onEvent: (event) => seen.push({ ...event, data: JSON.parse(event.data) }) });
        const closed = response
          .body!.pipeThrough(new TextDecoderStream())
          .pipeTo(new WritableStream({ write: (text) => parser.feed(text) }));
        return { seen, closed: closed.then(() => seen) };
      },
    };
  }

  return {
    ...stage,
    url,
    loginUrl,
    as,
    index: storage.index,
    async restart(meanwhile?: () => Promise<unknown>) {
      await server.close();
      await meanwhile?.();
      server = await begin(Number(new URL(url).port));
    },
  };
}
