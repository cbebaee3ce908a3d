import { clip } from '../../core/text.js';
import { ToolError } from '../errors.js';

/** The index of a sheet given by name, in any case, or by its number from 1. */
export function sheetIndex(names: string[], wanted: string | number, label: string): number {
  const loose = (name: string): string => name.trim().toLowerCase();
  const named = names.findIndex((name) => loose(name) === loose(String(wanted)));
  const index = named >= 0 ? named : Number(wanted) - 1;
  if (names[index] !== undefined) return index;
  throw new ToolError(`${label} has no sheet ${JSON.stringify(wanted)}.`, {
    next: `one of ${clip(JSON.stringify(names), 1000)}`,
  });
}
