// The one conversation that every contestant has. Workflow bundles import this too.
export const MODEL = 'scripted';
export const INSTRUCTIONS = 'You fetch pages one at a time, and say when you are done.';
export const MAX_STEPS = 1_000_000;

export const TOOL = {
  name: 'fetch_page',
  description: 'Fetch one page.',
  parameters: {
    type: 'object',
    properties: { page: { type: 'number' }, bytes: { type: 'number' } },
    required: ['page', 'bytes'],
    additionalProperties: false,
  },
};

/** Words and figures that differ from page to page, since a runtime may scan or deduplicate them. */
export function pageText({ page, bytes }) {
  let text = `Page ${page}.`;
  for (let line = 1; text.length < bytes; line++)
    text += ` Order ${page * 1000 + line} left the warehouse late, with ${(page * line) % 97} items.`;
  return `${text.slice(0, bytes - 1)}.`;
}

export function taskText({ id, steps, bytes }) {
  return `Job ${id}: fetch ${steps} pages of ${bytes} bytes.`;
}

export function parseTask(text) {
  const [, id, steps, bytes] = /Job (\S+): fetch (\d+) pages of (\d+) bytes/.exec(text);
  return { id, steps: Number(steps), bytes: Number(bytes) };
}
