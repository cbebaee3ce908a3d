// The model. It shares the cores with the contestants, so it answers from the start of a request alone, and reads the
// rest only when the clock has stopped. It then holds every run to the same steps and the same results.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { answer, sendReply } from '../../dist/testing/reply.js';
import { MODEL, pageText, parseTask, TOOL } from './conversation.mjs';

/** With `summaries`, a runtime may leave older results out. With `figure`, the answer quotes one from a result. */
export async function mock({ summaries = false, figure = false }) {
  const jobs = new Map();

  function check({ id, bytes }, page, body) {
    // Results are counted, not messages: a runtime may add reminders of its own.
    const results = JSON.parse(body).messages.filter(({ role }) => role === 'tool');
    if (!summaries && results.length !== page)
      throw new Error(`Request ${page + 1} of job ${id} holds ${results.length} results.`);
    if (page > 0 && results.at(-1)?.content !== pageText({ page, bytes }))
      throw new Error(`Job ${id} did not send page ${page} as the tool gave it.`);
  }

  function respond(body) {
    if (summaries && !body.includes('"tools":[')) return answer('Every page so far was fetched, in order.');
    const task = parseTask(body.toString('latin1', 0, 4096));
    const job = jobs.get(task.id) ?? jobs.set(task.id, { ...task, askedAt: [], unread: [] }).get(task.id);
    const page = job.askedAt.push(performance.now()) - 1;
    // The requests of a run that needs summaries are too many to keep.
    if (summaries) check(job, page, body);
    else job.unread.push(body);
    if (page === job.steps) return answer(figure ? 'Done. Order 1001 left late.' : 'Done.');
    return { calls: [{ name: TOOL.name, arguments: { page: page + 1, bytes: job.bytes }, id: `call_${page + 1}` }] };
  }

  const server = createServer({ keepAliveTimeout: 60_000 }, (request, response) => {
    const chunks = [];
    request.on('data', (chunk) => chunks.push(chunk));
    request.on('end', () => {
      const body = Buffer.concat(chunks);
      // Only Errand asks for a stream, and it says so first.
      const stream = body.subarray(0, 200).includes('"stream":true');
      sendReply(response, respond(body), { step: 1, headers: request.headers, body: { model: MODEL, stream } });
    });
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');

  return {
    url: () => `http://127.0.0.1:${server.address().port}/v1`,
    /** Throws unless each of these jobs made every step exactly once. */
    verify(ids) {
      for (const id of ids) {
        const job = jobs.get(id);
        if (!job || job.askedAt.length !== job.steps + 1) throw new Error(`Job ${id} did not make every step.`);
        for (const [page, body] of job.unread.splice(0).entries()) check(job, page, body);
      }
    },
    askedAt: (id) => jobs.get(id)?.askedAt ?? [],
  };
}
