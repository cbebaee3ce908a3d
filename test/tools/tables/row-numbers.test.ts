import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { RowNumbers } from '../../../src/tools/tables/row-numbers.js';

it('numbers rows as a plain list would, through gaps, rows taken back and rows taken out', async () => {
  const step = fc.record({ gap: fc.constantFrom(1, 1, 1, 2, 9), takenBack: fc.boolean(), takenOut: fc.boolean() });
  const property = fc.property(fc.array(step, { maxLength: 60, size: 'max' }), (steps) => {
    const numbers = new RowNumbers();
    const list: { row: number; takenOut: boolean }[] = [];
    let row = 0;
    for (const { gap, takenBack, takenOut } of steps) {
      row += gap;
      numbers.countFrom(list.length, row);
      if (!takenBack) list.push({ row, takenOut });
    }
    expect(list.map((_, index) => numbers.at(index))).toEqual(list.map(({ row }) => row));
    const left = numbers.without(list.flatMap(({ takenOut }, index) => (takenOut ? [index] : [])));
    const kept = list.filter(({ takenOut }) => !takenOut);
    expect(kept.map((_, index) => left.at(index))).toEqual(kept.map(({ row }) => row));
  });
  await fc.assert(property, { seed: 5, numRuns: 300 });
});
