import type { JsonObject } from '../core/json.js';
import { maskJson } from '../core/masking.js';

/** Whether an edit began from a masked copy of the arguments, as a trace shows them, and would send its stars to the tool. */
export function keepsMask(original: JsonObject, edit: JsonObject): boolean {
  const [exact, edited] = [JSON.stringify(original), JSON.stringify(edit)];
  const stars = JSON.stringify(maskJson(original)).match(/\*[* ().-]{0,30}\d+/g) ?? [];
  return stars.some((masked) => edited.includes(masked) && !exact.includes(masked));
}
