import { randomBytes } from 'node:crypto';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { cipherFromEnv } from '../../src/storage/cipher.js';

const [older, newer] = [randomBytes(32), randomBytes(32)];
const ring = (keys: string) => cipherFromEnv({ ERRAND_ENCRYPTION_KEYS: keys })!;
const secret = Buffer.from('refund 4711');

test('any bytes come back as they were, and no change to a sealed message gives other text', async () => {
  const cipher = ring(older.toString('base64'));
  await fc.assert(
    fc.property(fc.uint8Array(), fc.nat(), fc.integer({ min: 1, max: 255 }), (bytes, at, flip) => {
      const sealed = Buffer.from(cipher.encrypt(bytes));
      expect(Buffer.from(cipher.decrypt(sealed))).toEqual(Buffer.from(bytes));
      const position = 8 + (at % (sealed.length - 8));
      expect(() => cipher.decrypt(sealed.subarray(0, position))).toThrow();
      sealed[position]! ^= flip;
      expect(() => cipher.decrypt(sealed)).toThrow();
    }),
    { seed: 8 },
  );
});

test('the same text is never sealed the same way twice', () => {
  const cipher = ring(older.toString('hex'));
  expect(cipher.encrypt(secret)).not.toEqual(cipher.encrypt(secret));
});

test('after a rotation the new key writes and the old one still reads', () => {
  const [before, after] = [
    ring(older.toString('hex')),
    ring(` ${newer.toString('base64')}, ${older.toString('base64url')}\r`),
  ];
  expect(after.decrypt(before.encrypt(secret))).toEqual(secret);
  expect(ring(newer.toString('hex')).decrypt(after.encrypt(secret))).toEqual(secret);
  expect(() => before.decrypt(after.encrypt(secret))).toThrow(/not in ERRAND_ENCRYPTION_KEYS/);
});

test('what was stored before encryption was turned on stays readable', () => {
  expect(ring(older.toString('hex')).decrypt(secret)).toEqual(secret);
});

test('a password is refused as a key, and is not repeated in the error', () => {
  expect(cipherFromEnv({})).toBeUndefined();
  expect(() => ring(`${older.toString('hex')},hunter2`)).toThrow(/^Key 2 of ERRAND_ENCRYPTION_KEYS(?!.*hunter2)/);
});
