// A small MCP server written straight on the wire, so that it can page, crash and have schemas as odd as real ones.
import { appendFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const PAGES = [
  [
    { name: 'echo', inputSchema: { type: 'object', additionalProperties: true }, annotations: { readOnlyHint: true } },
    { name: 'about', inputSchema: { type: 'object' } },
  ],
  [
    { name: 'tag.items', inputSchema: { type: 'object', properties: { tags: { type: 'array' } }, required: ['tags'] } },
    ...['crash', 'hang', 'fail', 'picture'].map((name) => ({ name, inputSchema: { type: 'object' } })),
    { name: 'misfit', inputSchema: { type: 'object' }, outputSchema: { type: 'object', required: ['id'] } },
  ],
];

const text = (value) => ({ content: [{ type: 'text', text: JSON.stringify(value) }] });

function call({ name, arguments: args }) {
  if (name === 'about') return text({ pid: process.pid, env: process.env });
  if (name === 'fail') return { ...text('the mail server hung up'), isError: true };
  if (name === 'picture') return { content: [{ type: 'image', mimeType: 'image/png', data: 'AQID' }] };
  if (name === 'misfit') return { content: [{ type: 'text', text: 'Saved.' }], structuredContent: { number: 7 } };
  if (name === 'hang') return undefined;
  if (name !== 'crash') return text(args);
  appendFileSync('deeds.txt', 'done\n');
  process.exit(1);
}

export function answer({ id, method, params }) {
  if (id === undefined) return undefined;
  const serverInfo = { name: 'sample', version: '1' };
  const methods = {
    initialize: () => ({ protocolVersion: '2025-06-18', capabilities: { tools: {} }, serverInfo }),
    'tools/list': () => (params?.cursor ? { tools: PAGES[1] } : { tools: PAGES[0], nextCursor: 'next' }),
    'tools/call': () => call(params),
  };
  if (!methods[method]) return { jsonrpc: '2.0', id, error: { code: -32601, message: 'Method not found' } };
  const result = methods[method]();
  return result && { jsonrpc: '2.0', id, result };
}

if (process.argv[2] === '--stdio') {
  for await (const line of createInterface(process.stdin)) {
    const reply = answer(JSON.parse(line));
    if (reply) console.log(JSON.stringify(reply));
  }
}
