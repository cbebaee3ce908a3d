import type { VNode } from 'preact';
import { count, sentenceCase } from '../format.js';

/** Values by the name of their colour, such as `completed` or `failed`. */
export type Parts = Record<string, number>;

function sum(parts: Parts): number {
  return Object.values(parts).reduce((total, value) => total + value, 0);
}

function segments(parts: Parts, most: number, side: 'width' | 'height'): VNode[] {
  return Object.entries(parts)
    .filter(([, value]) => value > 0)
    .map(([tone, value]) => <span key={tone} class={tone} style={{ [side]: `${(100 * value) / most}%` }} />);
}

const MAX_BARS = 10;

export function Bars({ rows, none }: { rows: { label: string; parts: Parts; text: string }[]; none: string }): VNode {
  if (rows.length === 0) return <p class="muted">{none}</p>;
  const most = Math.max(...rows.map(({ parts }) => sum(parts)));
  return (
    <ul class="bars">
      {rows.slice(0, MAX_BARS).map(({ label, parts, text }) => (
        <li key={label}>
          <span>{label}</span>
          <div class="meter">{segments(parts, most, 'width')}</div>
          <span class="muted right">{text}</span>
        </li>
      ))}
    </ul>
  );
}

export function Columns({ columns }: { columns: { label: string; parts: Parts }[] }): VNode {
  const most = Math.max(...columns.map(({ parts }) => sum(parts)), 1);
  const describe = ({ label, parts }: (typeof columns)[number]): string =>
    `${label}: ${Object.entries(parts)
      .map(([tone, value]) => `${count(value)} ${tone}`)
      .join(', ')}`;
  const filled = columns.filter(({ parts }) => sum(parts) > 0);
  return (
    <>
      <div class="axis muted">
        <span>{count(most)}</span>
        <span class="legend">
          {Object.keys(columns[0]?.parts ?? {}).map((tone) => (
            <span key={tone}>
              <i class={tone} />
              {sentenceCase(tone)}
            </span>
          ))}
        </span>
      </div>
      <div class="stacks" role="img" aria-label={filled.map(describe).join('. ')}>
        {columns.map((column) => (
          <div key={column.label} title={describe(column)}>
            {segments(column.parts, most, 'height')}
          </div>
        ))}
      </div>
      <div class="axis muted">
        <span>{columns[0]?.label}</span>
        <span>{columns.at(-1)?.label}</span>
      </div>
    </>
  );
}
