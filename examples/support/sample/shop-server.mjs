// A sample shop, as an MCP server over stdio. It speaks the protocol itself, so that the example needs no npm install.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const orders = JSON.parse(readFileSync(new URL('orders.json', import.meta.url), 'utf8'));
const refunds = new URL('refunds/', import.meta.url);
const receiptOf = ({ order }) => new URL(`${order}.json`, refunds);

function find(number) {
  const found = orders.find(({ order }) => order === number.trim().toUpperCase());
  if (!found) throw new Error(`There is no order ${number}.`);
  return existsSync(receiptOf(found)) ? { ...found, status: 'refunded' } : found;
}

const tools = {
  get_order: { description: "Get an order's item, amount, status and tracking number.", run: find },
  refund_order: {
    description: 'Refund one delivered order in full.',
    run(number) {
      const found = find(number);
      if (found.status !== 'delivered') throw new Error(`Nothing was paid: order ${found.order} is ${found.status}.`);
      const receipt = { refund: found.order.replace('A', 'R'), order: found.order, refundedEur: found.amountEur };
      mkdirSync(refunds, { recursive: true });
      writeFileSync(receiptOf(found), JSON.stringify(receipt), { flag: 'wx' });
      return receipt;
    },
  },
};
const inputSchema = { type: 'object', properties: { order: { type: 'string' } }, required: ['order'] };

const methods = {
  initialize: () => ({
    protocolVersion: '2025-06-18',
    capabilities: { tools: {} },
    serverInfo: { name: 'sample-shop', version: '1.0.0' },
  }),
  ping: () => ({}),
  'tools/list': () => ({
    tools: Object.entries(tools).map(([name, { description }]) => ({ name, description, inputSchema })),
  }),
  'tools/call'({ name, arguments: { order } }) {
    try {
      return { content: [{ type: 'text', text: JSON.stringify(tools[name].run(order)) }] };
    } catch (error) {
      return { content: [{ type: 'text', text: error.message }], isError: true };
    }
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) continue;
  const reply = methods[method] ? { result: methods[method](params) } : { error: { code: -32601, message: method } };
  console.log(JSON.stringify({ jsonrpc: '2.0', id, ...reply }));
}
