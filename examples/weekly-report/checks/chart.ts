import type { CheckFunction, Json } from 'errand';

function points(rows: Json | undefined): string {
  const list = (Array.isArray(rows) ? rows : []) as { week_ending?: string; revenue?: number | string }[];
  return list.map((row) => `${row.week_ending} ${Number(row.revenue)}`).join();
}

/** Grounding reads the report but not a chart's data, which the model copies too. */
const check: CheckFunction = async ({ calls }) => {
  let queried = '';
  let drawn = '';
  for await (const { tool, ok, arguments: args, result } of calls()) {
    if (ok && tool === 'sales_by_week') queried = points((result as { rows: Json }).rows);
    if (ok && tool === 'make_chart' && args.y === 'revenue') drawn = points(args.data);
  }
  return (queried !== '' && drawn === queried) || 'Call make_chart with exactly the rows of sales_by_week as data.';
};

export default check;
