// Samples to Markdown: the figures, their ratios, and what a CPU profile spent its time on.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { CONTESTANTS } from './contestants.mjs';
import { median } from './stage.mjs';
import { WORKLOADS } from './workloads.mjs';

const stepsOf = (workload) => WORKLOADS[workload].runs * WORKLOADS[workload].steps;
const cpu = (workload) => ({ workload, title: 'worker CPU, ms a step', of: ({ cpuMs }) => cpuMs / stepsOf(workload) });

/** `targets` are how many times better Errand should be: with a quick tool, and with defaults. */
const FIGURES = [
  { workload: 'latency', title: 'ms a step', of: ({ ms }) => ms / stepsOf('latency'), targets: [2, 1.5] },
  cpu('latency'),
  {
    workload: 'throughput',
    title: 'steps a second',
    of: ({ ms }) => (stepsOf('throughput') * 1000) / ms,
    more: true,
    targets: [2.5, 2],
  },
  { workload: 'throughput', title: 'worker peak MB', of: ({ peakMb }) => peakMb, peak: true, targets: [2, 2] },
  cpu('throughput'),
  { workload: 'long', title: 'ms', of: ({ ms }) => ms, targets: [3, 2.5] },
  { workload: 'long', title: 'history KB', of: ({ historyKb }) => historyKb },
  cpu('long'),
  { workload: 'start', title: 'ms to the first finished run', of: ({ ms }) => ms, targets: [1, 1] },
  { workload: 'start', title: 'worker CPU, ms', of: ({ cpuMs }) => cpuMs },
];

const shown = (value) => (Number.isNaN(value) ? '' : value.toFixed(value < 100 ? 1 : 0));

function table(head, rows) {
  const widths = head.map((_, at) => Math.max(...[head, ...rows].map((row) => row[at].length)));
  const line = (cells) => `| ${cells.map((cell, at) => cell.padEnd(widths[at])).join(' | ')} |`;
  return [head, widths.map((width) => '-'.repeat(width)), ...rows].map(line).join('\n');
}

export function report(results, names) {
  const figures = FIGURES.filter(({ workload }) => results[workload]);
  const label = ({ workload, title }) => `${workload}: ${title}`;
  const samplesOf = (figure, name) => results[figure.workload][name].map(figure.of);
  const summary = (figure, name) =>
    figure.peak ? Math.max(...samplesOf(figure, name)) : median(samplesOf(figure, name));

  function cell(figure, name) {
    const all = samplesOf(figure, name);
    const ranged = figure.targets && !figure.peak && all.length > 1;
    return shown(summary(figure, name)) + (ranged ? ` (${shown(Math.min(...all))}–${shown(Math.max(...all))})` : '');
  }

  function ratio(figure, ours, wanted) {
    const rivals = names.filter(
      (name) => CONTESTANTS[name].rival && (CONTESTANTS[ours].tuned || !CONTESTANTS[name].tuned),
    );
    if (!names.includes(ours) || rivals.length === 0) return '';
    const lead = (name) => (summary(figure, name) / summary(figure, ours)) ** (figure.more ? -1 : 1);
    const [best] = rivals.toSorted((a, b) => lead(a) - lead(b));
    return `${lead(best).toFixed(2)}× ${best}; target ${wanted}×${lead(best) < wanted ? ', MISSED' : ''}`;
  }

  const parts = [
    table(
      ['Median (range)', ...names],
      figures.map((figure) => [label(figure), ...names.map((name) => cell(figure, name))]),
    ),
  ];
  const ratios = figures
    .filter(({ targets }) => targets)
    .map((figure) => [
      label(figure),
      ...['errand-quick', 'errand'].map((ours, at) => ratio(figure, ours, figure.targets[at])),
    ]);
  if (ratios.some(([, quick, usual]) => quick || usual))
    parts.push(
      table(['Times better', 'Quick tool, against the best mode', 'Defaults, against the best defaults'], ratios),
    );
  return parts.join('\n\n');
}

function originOf(url) {
  if (!url) return 'V8 and native code';
  return url.startsWith('node:') ? 'node' : 'errand';
}

function heaviest(times, count) {
  const top = [...times].sort(([, a], [, b]) => b - a).slice(0, count);
  return top.map(([name, ms]) => `  ${ms.toFixed(0).padStart(6)} ms  ${name}`).join('\n');
}

/** Self time in each profile under `folder`. Thread 0 runs activities, and the next one workflows. */
export function profileReport(folder) {
  const files = readdirSync(folder, { recursive: true }).filter((name) => name.endsWith('.cpuprofile'));
  return files
    .sort()
    .map((name) => {
      const { nodes, samples, timeDeltas } = JSON.parse(readFileSync(join(folder, name), 'utf8'));
      const frames = new Map(nodes.map(({ id, callFrame }) => [id, callFrame]));
      const [byFunction, byPackage] = [new Map(), new Map()];
      for (const [at, id] of samples.entries()) {
        const { functionName, url, lineNumber } = frames.get(id);
        if (functionName === '(idle)') continue;
        const file = url.replace(/^.*node_modules\/|^.*\/dist\//, '');
        const home = /.*node_modules\/((@[^/]+\/)?[^/]+)/.exec(url)?.[1] ?? originOf(url);
        const add = (times, key) => times.set(key, (times.get(key) ?? 0) + timeDeltas[at] / 1000);
        add(byFunction, `${functionName || '(anonymous)'} ${file && `${file}:${lineNumber + 1}`}`);
        add(byPackage, home);
      }
      return `${join(folder, name)}\n${heaviest(byPackage, 10)}\n\n${heaviest(byFunction, 25)}`;
    })
    .join('\n\n');
}
