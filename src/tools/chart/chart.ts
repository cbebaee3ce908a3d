import type { TableFile } from '../tables/options.js';
import { type Provenance, provenance } from '../tables/results.js';
import { textGrid } from '../tables/source.js';
import { loadTable, type Table, tableOf } from '../tables/table.js';
import { draw } from './draw.js';
import { plotOf } from './plot.js';
import type { ChartRequest } from './request.js';

interface Chart {
  svg: string;
  summary: Provenance & {
    type: string;
    x: string;
    series: { name: string; points: number }[];
  };
}

export async function chartOfFile(source: TableFile, request: ChartRequest): Promise<Chart> {
  using table = await loadTable(source);
  return chartOf(table, request);
}

export function chartOfRows(request: ChartRequest): Chart {
  const grid = textGrid(Buffer.from(JSON.stringify(request.data)), 'data', {}, true);
  return chartOf(tableOf(grid, 'data', request), request);
}

function chartOf(table: Table, request: ChartRequest): Chart {
  const plot = plotOf(table, request);
  const series = plot.series.map(({ name, ys }) => ({
    name,
    points: ys.reduce((count, y) => count + (Number.isNaN(y) ? 0 : 1), 0),
  }));
  return {
    svg: draw(plot),
    summary: { type: plot.type, x: plot.xLabel, series, ...provenance(table, plot.notes) },
  };
}
