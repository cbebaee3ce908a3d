import type { CheckFunction } from 'errand';

interface Listing {
  files: { path: string }[];
}

interface Detection {
  columns?: { name: string; outliers?: { row: number; value: number }[] }[];
}

const TABLE = /\.(csv|tsv|xlsx|jsonl?)$/i;
/** The report must hold this many of each column's furthest outliers. */
const FURTHEST = 5;

const nameOf = (path: string): string => path.replace(/^.*[\\/]/, '');

/** Every listed table was examined, and the report holds what its latest examination found or says that it failed. */
const check: CheckFunction = async ({ calls, readFile }) => {
  const tables = new Map<string, Detection | 'untried' | 'unreadable'>();
  for await (const { tool, arguments: args, ok, result } of calls()) {
    if (tool === 'list_files' && ok) {
      for (const { path } of (result as unknown as Listing).files)
        if (TABLE.test(path) && !tables.has(path)) tables.set(path, 'untried');
    }
    if (tool !== 'detect_anomalies') continue;
    const path = String(args.path).replace(/^\.\//, '');
    if (ok) tables.set(path, result as Detection);
    else if (tables.get(path) === 'untried') tables.set(path, 'unreadable');
  }

  const report = (await readFile('report.md')) ?? '';
  const problemsSection = report.split(/^#+ *Problems/im)[1] ?? '';
  const figures = new Set(report.match(/\d+(?:,\d{3})*(?:\.\d+)?/g)?.map((text) => Number(text.replaceAll(',', ''))));
  const missing = [...tables].flatMap(([path, found]) => {
    if (found === 'untried') return `Call detect_anomalies on ${path}.`;
    if (found === 'unreadable')
      return problemsSection.includes(nameOf(path)) ? [] : `Say under "Problems" why ${path} was not checked.`;
    if (!report.includes(nameOf(path))) return `Say in report.md what you found in ${path}.`;
    return (found.columns ?? []).flatMap(({ name, outliers = [] }) =>
      outliers
        .slice(0, FURTHEST)
        .filter(({ value }) => !figures.has(Math.abs(value)))
        .map(({ value }) => `Add the outlier ${value} (${name} in ${path}) to report.md.`),
    );
  });
  return missing.length === 0 || missing.join(' ');
};

export default check;
