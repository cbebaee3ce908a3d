import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { createStreamMask, mask, maskEvent } from '../../src/core/masking.js';
import { createRedactor, hasRedactionMark, REDACTION_MARK } from '../../src/core/secrets.js';

const SECRET = 'pa"ss w/ord-密码9';
// Built from pieces, so that no scanner takes these for real keys.
const KEYS = [`sk-proj-${'aB3'.repeat(12)}`, `ghp_${'x1'.repeat(18)}`, `AKIA${'Q7'.repeat(8)}`];
const pemLine = (edge: string) => `-----${edge} RSA PRIVATE KEY-----`;
const PEM = `${pemLine('BEGIN')}\nMIIE abc\ndef+/==\n${pemLine('END')}`;
const redactor = createRedactor([SECRET, '', 'none']);

describe('secrets', () => {
  test.each([SECRET, encodeURIComponent(SECRET), PEM, ...KEYS])(
    '%j is removed from text and from JSON text',
    (secret) => {
      expect(redactor.text(`a ${secret} b`)).toBe(`a ${REDACTION_MARK} b`);
      expect(JSON.parse(redactor.text(JSON.stringify({ a: `x\n${secret}` })))).toEqual({ a: `x\n${REDACTION_MARK}` });
    },
  );

  test('ordinary text and stand-in keys are left alone', () => {
    const value = {
      text: 'none of the task-list-for-the-2026-launch or sk-learn-tutorial-for-beginners',
      list: [1, null],
    };
    expect(redactor.json(value)).toBe(value);
    expect(hasRedactionMark('[REDACTED] by the court')).toBe(false);
  });

  test('keys and values are redacted at any depth', () => {
    expect(redactor.json({ [SECRET]: [{ a: SECRET }] })).toEqual({ [REDACTION_MARK]: [{ a: REDACTION_MARK }] });
  });
});

describe('masking', () => {
  test.each([
    ['4111 1111 1111 1111', '**** **** **** 1111', 'card'],
    ['amex 378282246310005.', 'amex ***********0005.', 'card'],
    ['身份证11010519491231002X。', '身份证**************002X。', 'national-id'],
    ['123-45-6789', '***-**-6789', 'national-id'],
    ['请拨１３８１２３４５６７８', '请拨*******5678', 'phone'],
    ['(415) 555-2671', '(***) ***-2671', 'phone'],
    ['+44 20 7946 0958', '+** ** **** 0958', 'phone'],
    ['{"phone":"020 7946 0958"}', '{"phone":"*** **** 0958"}', 'phone'],
  ])('%s is masked unless its class is revealed', (text, shown, kind) => {
    expect(mask(text)).toEqual({ text: shown, masked: { [kind]: 1 } });
    expect(mask(text, [kind])).toEqual({ text, masked: {} });
  });

  test.each([
    '4111111111111112 and 110105194912310021',
    'order number 4111111111111111, 订单号：13812345678',
    'Revenue of $13812345678, or 13812345678元, up +1234567.89',
    '0.4111111111111111 at 1767225600000 on 2026-01-02 10:11:12',
    'Phone sales: 1250000 from 192.168.100.200 for A-13812345678',
  ])('%s survives', (text) => {
    expect(mask(text).text).toBe(text);
  });

  test('an event is masked in a copy, and its ids stay exact', () => {
    const call = { id: '13812345678', name: 'sms', arguments: { to: 13812345678, id: '11010519491231002X', n: 5 } };
    const event: any = { type: 'model', runId: '13812345678', text: 'Calling 13812345678', calls: [call] };
    expect(maskEvent(event)).toEqual({
      ...event,
      text: 'Calling *******5678',
      calls: [{ ...call, arguments: { to: '*******5678', id: '**************002X', n: 5 } }],
    });
    expect(call.arguments.to).toBe(13812345678);
  });

  test('a stream shows what the whole text would, wherever it is cut', async () => {
    const pieces = [
      SECRET,
      PEM,
      ...KEYS,
      '4111 1111 1111 1111',
      '+1 (415) 555-2671',
      'tel: 5550142',
      'order 13812345678',
      '13812345678元',
      '你好😀',
      'and so',
    ];
    const texts = fc.array(fc.constantFrom(...pieces), { maxLength: 6 }).map((list) => list.join('; '));
    const property = fc.property(texts, fc.integer({ min: 1, max: 12 }), (text, size) => {
      const stream = createStreamMask([], redactor);
      let shown = '';
      for (let at = 0; at < text.length; at += size) shown += stream.push(text.slice(at, at + size));
      expect(shown + stream.end()).toBe(mask(redactor.text(text)).text);
    });
    await fc.assert(property, { seed: 6, numRuns: 500 });
  });

  test('a stream does not hold back plain words', () => {
    const stream = createStreamMask([], redactor);
    expect([stream.push('Hello wor'), stream.push('ld 你好')]).toEqual(['Hello ', 'world 你好']);
  });
});
