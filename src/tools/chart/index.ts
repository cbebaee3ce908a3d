import { defineTool, type ToolDefinition } from '../definition.js';
import { ToolError } from '../errors.js';
import { save } from '../files/change.js';
import { outputFile, TABLE_TIMEOUT, tableFile } from '../tables/calls.js';
import { onTable } from '../tables/on-table.js';
import type { chartOfFile } from './chart.js';
import { type ChartRequest, chartRequestSchema } from './request.js';

/** Different charts get different names, so that one does not replace another unasked. */
function defaultName({ title, type, path, x, y }: ChartRequest): string {
  const words = (title ?? [path?.replace(/^.*[\\/]|\.\w+$/g, ''), y, x, type].flat().join(' '))
    .toLowerCase()
    .match(/[\p{L}\p{N}]+/gu);
  return words?.join('-').slice(0, 60) ?? 'chart';
}

export const chartTool: ToolDefinition = defineTool({
  name: 'make_chart',
  description:
    'Draw a line, bar or scatter chart from a table file or from a few given rows, and save it as SVG in the output folder. It draws values as they are: aggregate with query_table first.',
  input: chartRequestSchema,
  effect: 'idempotent',
  approval: false,
  timeout: TABLE_TIMEOUT,
  handles: ['path'],
  async run(request, context) {
    const { path, data } = request;
    if ((path === undefined) === (data === undefined)) throw new ToolError('A chart needs either path or data.');
    const target = await outputFile(request.saveAs ?? defaultName(request), '.svg', context);
    const { svg, summary } =
      path === undefined
        ? (await import('./chart.js')).chartOfRows(request)
        : await onTable<typeof chartOfFile>(
            new URL('./chart.js', import.meta.url),
            'chartOfFile',
            [await tableFile({ ...request, path }, context), request],
            context.signal,
          );
    const saved = context.files.display(target);
    await save(saved, target, Buffer.from(svg));
    return { saved, ...summary };
  },
});
