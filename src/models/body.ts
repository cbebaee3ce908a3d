// A request repeats all but the end of the one before it, so its parts are encoded once and kept beside their entries.
import type { Wire } from './protocol.js';

/** Gives the items that `make` returns as JSON, each after a comma. */
export type PartCache = (source: object, key: string, make: () => unknown[]) => Buffer;

export function createPartCache(): PartCache {
  const parts = new WeakMap<object, { key: string; bytes: Buffer }>();
  return (source, key, make) => {
    const known = parts.get(source);
    if (known?.key === key) return known.bytes;
    const bytes = part(make());
    parts.set(source, { key, bytes });
    return bytes;
  };
}

export function part(items: unknown[]): Buffer {
  return Buffer.from(items.map((item) => `,${toJson(item)}`).join(''));
}

/** Half a surrogate pair, as a cut through an emoji leaves, makes many servers refuse the whole request. */
export function toJson(value: unknown): string {
  const json = JSON.stringify(value);
  if (!json.includes('\\ud')) return json;
  return json.replace(/\\\\|\\ud[89a-f][\da-f]{2}/g, (escaped) => (escaped.length === 2 ? escaped : '\ufffd'));
}

/** One JSON object of `fields`, and of each list of parts that is not empty. A null field is left out. */
export function encodeBody(fields: Wire, lists: Record<string, Buffer[]>): Buffer {
  const present = Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null));
  let chunks: Buffer[] = [Buffer.from(toJson(present).slice(0, -1))];
  for (const [name, parts] of Object.entries(lists)) {
    const [first, ...rest] = parts.filter((one) => one.length > 0);
    if (first) chunks = chunks.concat(Buffer.from(`,"${name}":[`), first.subarray(1), rest, Buffer.from(']'));
  }
  return Buffer.concat([...chunks, Buffer.from('}')]);
}
