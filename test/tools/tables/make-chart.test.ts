import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { call, file, root } from './support.js';

async function chart(args: object) {
  const result = await call('make_chart', args);
  return { ...result, svg: readFileSync(join(root, result.saved), 'utf8') };
}

it('draws bars from zero, in proportion', async () => {
  const { svg, saved } = await chart({
    type: 'bar',
    title: 'By team',
    data: [
      { team: 'a', n: 100 },
      { team: 'b', n: 50 },
    ],
  });
  const heights = [...svg.matchAll(/height="([\d.]+)" fill="#0072b2"/g)].map((match) => Number(match[1]));
  expect(saved).toBe('output/run/by-team.svg');
  expect(heights).toEqual([320, 160]);
});

it('keeps text as text', async () => {
  const hostile = '</text><script>x</script>&\u0001';
  const { svg } = await chart({ type: 'bar', title: hostile, yLabel: hostile, data: [{ [hostile]: hostile, n: 1 }] });
  expect(svg).not.toContain('<script');
  expect(svg).not.toContain('\u0001');
  expect(svg).toContain('&#60;script&#62;');
});

it('keeps the one spike of a long line, in a small file', async () => {
  const lines = Array.from({ length: 20_000 }, (_, at) => `${at},${at === 12_345 ? 100 : at % 2}`);
  const { svg, series } = await chart({ type: 'line', path: file(`t,v\n${lines.join('\n')}\n`), markRows: [12_347] });
  expect(series).toEqual([{ name: 'v', points: 20_000 }]);
  expect(svg).toMatch(/L[\d.]+ 52L/);
  expect(svg).toMatch(/cy="52" r="5"/);
  expect(svg.length).toBeLessThan(60_000);
});

it('colours by a column, and reports rows that it cannot place', async () => {
  const result = await chart({ type: 'scatter', path: file('x,y,g\n1,2,a\n2,3,b\n,4,a\n'), series: 'g' });
  expect(result).toMatchObject({
    series: [
      { name: 'a', points: 1 },
      { name: 'b', points: 1 },
    ],
    notes: [expect.stringContaining('1 row(s)')],
  });
});

it('refuses a chart that would mislead', async () => {
  const path = file('team,n\na,1\na,2\nb,3\n');
  await expect(chart({ type: 'bar', path })).rejects.toThrow(/"a" is in "team" more than once.*query_table/s);
  await expect(chart({ type: 'line', path, x: 'n', y: 'team' })).rejects.toThrow(/"team" cannot be drawn/);
  await expect(chart({ type: 'scatter', path, saveAs: 'a.png' })).rejects.toThrow('must end in .svg');
});
