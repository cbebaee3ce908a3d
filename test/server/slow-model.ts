import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Cleanup } from '../support/harness.js';

/** Stands before a scripted model. It sends no reply before `begin`, and of the first only half before `finish`. */
export async function slowModel(context: Cleanup) {
  const gate = { upstream: '', env: { OPENAI_BASE_URL: '' }, begin: () => {}, finish: () => {} };
  const begun = new Promise<void>((resolve) => Object.assign(gate, { begin: resolve }));
  const finished = new Promise<void>((resolve) => Object.assign(gate, { finish: resolve }));
  const server = createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray());
    const reply = await fetch(`${gate.upstream}/chat/completions`, { method: 'POST', body });
    const chunks = (await reply.text()).split(/(?<=\n\n)/);
    await begun;
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.write(chunks.splice(0, chunks.length / 2).join(''));
    await finished;
    response.end(chunks.join(''));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  context.onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  gate.env.OPENAI_BASE_URL = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  return gate;
}
