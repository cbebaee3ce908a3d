import type { Json, JsonObject } from '../core/json.js';
import { messageOf } from '../core/text.js';
import { validate } from '../tools/schema.js';

export type Parsed = { ok: true; value: Json } | { ok: false; message: string };

export function parseJson(text: string): Parsed {
  try {
    return { ok: true, value: JSON.parse(text) };
  } catch (error) {
    return { ok: false, message: messageOf(error) };
  }
}

/** The JSON in a reply: all of it, its last code block that parses, or what stands between its outermost brackets. */
export function findJson(reply: string): Parsed {
  const blocks = [...reply.matchAll(/```[\w-]*\s([\s\S]*?)```/g)].map((match) => match[1] ?? '').reverse();
  const object = reply.slice(reply.indexOf('{'), reply.lastIndexOf('}') + 1);
  const array = reply.slice(reply.indexOf('['), reply.lastIndexOf(']') + 1);
  const bracketed = array.length > object.length ? array : object;
  for (const candidate of [reply, ...blocks]) {
    const parsed = parseJson(candidate);
    if (parsed.ok) return parsed;
  }
  return parseJson(bracketed || reply);
}

/** `message` completes a sentence whose subject is the answer or a file. */
export async function fitSchema(parsed: Parsed, schema: JsonObject): Promise<Parsed> {
  const wanted = `Write only JSON that fits this schema: ${JSON.stringify(schema)}`;
  if (!parsed.ok) return { ok: false, message: `is not JSON (${parsed.message}). ${wanted}` };
  // A copy, because validation may fill in defaults and mend types.
  const fit = await validate(schema, structuredClone(parsed.value));
  return fit.ok
    ? { ok: true, value: fit.value as Json }
    : { ok: false, message: `does not fit its schema: ${fit.message}\n${wanted}` };
}
