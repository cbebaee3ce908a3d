// The model: it answers at once, and holds every run to the same steps and the same results.
import { answer, startScriptedModel } from '../../dist/testing/index.js';
import { pageText, parseTask, TOOL } from './conversation.mjs';

/** With `summaries`, a runtime may leave older results out. With `figure`, the answer quotes one from a result. */
export async function mock({ summaries = false, figure = false }) {
  const jobs = new Map();

  function respond({ task, messages, tools }) {
    if (summaries && tools.length === 0) return answer('Every page so far was fetched, in order.');
    const { id, steps, bytes } = parseTask(task);
    const job = jobs.get(id) ?? jobs.set(id, { steps, askedAt: [] }).get(id);
    const page = job.askedAt.length;
    // Results are counted, not messages: a runtime may add reminders of its own.
    const results = messages.filter(({ role }) => role === 'tool');
    if (!summaries && results.length !== page)
      throw new Error(`Request ${page + 1} of job ${id} holds ${results.length} results.`);
    if (page > 0 && results.at(-1)?.content !== pageText({ page, bytes }))
      throw new Error(`Job ${id} did not send page ${page} as the tool gave it.`);
    job.askedAt.push(performance.now());
    if (page === steps) return answer(figure ? 'Done. Order 1001 left late.' : 'Done.');
    return { calls: [{ name: TOOL.name, arguments: { page: page + 1, bytes }, id: `call_${page + 1}` }] };
  }

  const model = await startScriptedModel(respond, { record: false });
  return {
    url: () => model.url,
    /** Throws unless each of these jobs made every step exactly once. */
    verify(ids) {
      model.assertDone();
      for (const id of ids) {
        const job = jobs.get(id);
        if (!job || job.askedAt.length !== job.steps + 1) throw new Error(`Job ${id} did not make every step.`);
      }
    },
    askedAt: (id) => jobs.get(id)?.askedAt ?? [],
  };
}
