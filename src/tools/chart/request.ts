import { z } from 'zod';
import { pathSchema, readOptionsSchema } from '../tables/options.js';

const text = z.string().max(200);

export const chartRequestSchema = z.strictObject({
  type: z.enum(['line', 'bar', 'scatter']),
  path: pathSchema.optional(),
  data: z
    .array(z.record(z.string(), z.union([z.string(), z.number(), z.null()])))
    .min(1)
    .max(2000)
    .optional()
    .describe('A few rows to draw in place of a file, such as the rows of a query'),
  x: z.string().optional().describe('The column along the bottom. Default: the first'),
  y: z
    .union([z.string(), z.array(z.string()).min(1)])
    .optional()
    .describe('One or more number columns. Default: all others'),
  series: z.string().optional().describe('A column whose values each get their own colour'),
  markRows: z.array(z.number().int()).max(1000).optional().describe('Row numbers to ring, such as outliers'),
  title: text.optional(),
  xLabel: text.optional(),
  yLabel: text.optional(),
  saveAs: z.string().min(1).optional().describe('An .svg file in the output folder. Default: named after the title'),
  ...readOptionsSchema.shape,
});
export type ChartRequest = z.output<typeof chartRequestSchema>;
