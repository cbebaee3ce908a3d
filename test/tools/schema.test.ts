import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { nearest } from '../../src/core/nearest.js';
import { calculateTool } from '../../src/tools/calculate.js';
import { currentTimeTool } from '../../src/tools/current-time.js';
import { fileTools } from '../../src/tools/files/index.js';
import { checkTool, toolSpec, validate, validateArguments } from '../../src/tools/schema.js';
import { tool } from './files/project.js';

describe('arguments', () => {
  const inZod = z.object({ orderId: z.string(), mode: z.enum(['full', 'part']).optional(), count: z.int().optional() });
  const inJson = { ...z.toJSONSchema(inZod) };

  test.each([[inZod], [inJson]])('a message names each problem, the nearest name and the arguments', async (input) => {
    const { message }: any = await validateArguments(tool({ input }), { order_id: 'a', mode: 'all', count: '3' });
    expect(message).toContain('"order_id" is not a known name. Did you mean "orderId"?');
    expect(message).toContain('orderId: required');
    expect(message).toMatch(/mode: .*full.*part/);
    expect(message).toMatch(/count: expected (number|integer), received string/);
    expect(message).toContain('orderId, mode (optional), count (optional)');
  });

  test.each([[inZod], [inJson]])('null stands for an optional argument left out', async (input) => {
    expect(await validateArguments(tool({ input }), { orderId: 'a', mode: null })).toEqual({
      ok: true,
      value: { orderId: 'a' },
    });
    expect((await validateArguments(tool({ input }), { orderId: null })).ok).toBe(false);
  });

  test('an unknown argument is refused, unless the schema is open', async () => {
    const args = { orderId: 'a', dryRun: true };
    expect((await validateArguments(tool({ input: inZod }), args)).ok).toBe(false);
    expect(await validateArguments(tool({ input: inZod.loose() }), args)).toEqual({ ok: true, value: args });
  });

  test('a message stays short however much is wrong', async () => {
    const { message }: any = await validate(z.array(z.string()), Array(5000).fill(1));
    expect(message.length).toBeLessThan(1000);
  });
});

describe("third parties' schemas", () => {
  test('an open object stays open, and is validated here', async () => {
    const open = tool({ input: { type: 'object', additionalProperties: { type: 'number' } } });
    expect(toolSpec(open).parameters).toEqual({
      type: 'object',
      properties: {},
      additionalProperties: { type: 'number' },
    });
    expect((await validateArguments(open, { any: 1 })).ok).toBe(true);
    expect((await validateArguments(open, { any: 'x' })).ok).toBe(false);
  });

  test('missing properties and items are filled in at any depth', () => {
    const properties = { type: { type: 'array' }, deep: { anyOf: [{ type: ['object', 'null'], required: null }] } };
    expect(toolSpec(tool({ input: {} })).parameters).toEqual({ type: 'object', properties: {} });
    expect(toolSpec(tool({ input: { properties } })).parameters.properties).toEqual({
      type: { type: 'array', items: {} },
      deep: { anyOf: [{ type: ['object', 'null'], properties: {} }] },
    });
  });

  test('alternatives at the top are offered as one object, and still enforced', async () => {
    const either = tool({ input: z.union([z.object({ id: z.int() }), z.object({ email: z.string() })]) });
    expect(toolSpec(either).parameters).toEqual({
      type: 'object',
      properties: { id: { type: 'integer' }, email: { type: 'string' } },
    });
    expect((await validateArguments(either, { email: 'a' })).ok).toBe(true);
    expect((await validateArguments(either, {})).ok).toBe(false);
  });

  test.each([
    [{ $schema: 'http://json-schema.org/draft-07/schema#', type: 'array', items: [{ type: 'string' }] }, ['a'], [1]],
    [{ $schema: 'https://json-schema.org/draft/2020-12/schema', prefixItems: [{ type: 'string' }] }, ['a'], [1]],
    [{ id: 'old', $ref: '#/$defs/n', $defs: { n: { type: 'number', format: 'made-up' } } }, 1, 'a'],
    [{ type: 'string', pattern: '^a\\_b$' }, 'a_b', 'ab'],
    [{ type: 'string', format: 'date' }, '2026-02-28', '2026-02-30'],
  ])('%j is understood', async (schema: any, good, bad) => {
    expect([(await validate(schema, good)).ok, (await validate(schema, bad)).ok]).toEqual([true, false]);
  });

  test('a broken schema accepts nothing, and says that it is at fault', async () => {
    expect(await validate({ $ref: '#/nowhere' }, {})).toEqual({
      ok: false,
      message: expect.stringContaining('schema itself'),
    });
  });
});

describe('definitions', () => {
  test.each([
    [{ aproval: true }, /tools\/a\.ts.*Did you mean "approval"/s],
    [{ effect: undefined }, /effect: .*read.*idempotent.*write/],
    [{ name: 'has space' }, /name: /],
    [{ timeout: 30 }, /timeout: .*unit/],
    [{ effect: 'write', cache: '1m' }, /cache: only for/],
    [{ input: { id: z.string() } }, /input: expected z\.object/],
    [{ input: z.string() }, /input: expected an object/],
  ])('%o is refused', (fields, message) => {
    expect(() => checkTool(tool(fields), 'tools/a.ts')).toThrow(message);
  });

  test('the built-in tools are sound', () => {
    for (const builtIn of [...fileTools, calculateTool, currentTimeTool]) expect(checkTool(builtIn, 'x')).toBe(builtIn);
  });

  test('the nearest name is a close one or none', () => {
    const names = ['read_file', 'write_file', 'limits', 'id'];
    expect(['readFile', 'limit', 'wrte_file', 'weather', 'x'].map((name) => nearest(name, names))).toEqual([
      'read_file',
      'limits',
      'write_file',
      undefined,
      undefined,
    ]);
  });
});
