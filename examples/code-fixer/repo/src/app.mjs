import { totalCents } from './pricing.mjs';
import { orders } from './store.mjs';

export function handle(path) {
  const id = /^\/orders\/(\d+)$/.exec(path)?.[1];
  const order = orders.get(id);
  if (!order) return { status: 404, body: { error: 'No such order' } };
  return { status: 200, body: { id, totalCents: totalCents(order) } };
}
