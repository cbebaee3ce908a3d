import { z } from 'zod';
import { defineTool } from './definition.js';

export const calculateTool = defineTool({
  name: 'calculate',
  description:
    'Do arithmetic exactly, money included. Takes + - * / ^, brackets, and round(x, places), sum, mean, min, max, ' +
    'abs, floor, ceil, mod, sqrt, exp, ln, log10.',
  input: z.object({ expression: z.string().min(1).max(2000).describe('Such as round(1299.90 * 0.19, 2)') }),
  effect: 'read',
  quick: true,
  async run({ expression }): Promise<object> {
    const { evaluate } = await import('./arithmetic.js');
    return { expression, ...evaluate(expression) };
  },
});
