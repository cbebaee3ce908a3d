import assert from 'node:assert/strict';
import { test } from 'node:test';
import { handle } from '../src/app.mjs';

test('a coupon takes its percentage off', () => {
  assert.equal(handle('/orders/1001').body.totalCents, 3600);
});

test('an order with no coupon costs each price times its quantity', () => {
  assert.equal(handle('/orders/1002').body.totalCents, 2400);
});

test('an unknown order is not found', () => {
  assert.equal(handle('/orders/9').status, 404);
});
