// Third parties publish JSON Schemas that providers refuse, and one such schema fails every request of a run.
import { isRecord, type Json, type JsonObject } from '../core/json.js';

const BRANCHES = ['anyOf', 'oneOf', 'allOf'];
const HOLDS_SCHEMAS = [...BRANCHES, 'items', 'prefixItems', 'additionalProperties', 'not', 'if', 'then', 'else'];
const NAMES_SCHEMAS = ['properties', 'patternProperties', '$defs', 'definitions'];

/** `value` when it is an object, otherwise an empty one. */
export function objectOf(value: Json | undefined): JsonObject {
  return isRecord(value) ? value : {};
}

export function arrayOf(value: Json | undefined): Json[] {
  return Array.isArray(value) ? value : [];
}

/** A copy with what providers insist on filled in. It accepts the values that its author meant it to. */
export function mendSchema(schema: JsonObject): JsonObject {
  const { $schema: _dialect, ...mended } = schema;
  for (const key of [...HOLDS_SCHEMAS, ...NAMES_SCHEMAS]) {
    const part = mended[key];
    if (part == null) delete mended[key];
    else if (HOLDS_SCHEMAS.includes(key)) mended[key] = Array.isArray(part) ? part.map(mendPart) : mendPart(part);
    else mended[key] = Object.fromEntries(Object.entries(objectOf(part)).map(([name, item]) => [name, mendPart(item)]));
  }
  if (!Array.isArray(mended.required)) delete mended.required;
  if (mended.type === undefined) delete mended.nullable;
  const types = [mended.type].flat();
  if (types.includes('array')) mended.items ??= {};
  if (types.includes('object')) {
    const undeclared = arrayOf(mended.required).map((name) => [name, objectOf(mended.additionalProperties)]);
    const declared = objectOf(mended.properties);
    mended.properties = { ...declared, ...Object.fromEntries(undeclared), ...declared };
  }
  return mended;
}

function mendPart(part: Json): Json {
  return isRecord(part) ? mendSchema(part) : part;
}

/**
 * Providers want a plain object at the top of a tool's parameters. Alternatives there are offered as one object with
 * all their properties; arguments are still validated against the schema as it was written.
 */
export function asParameters(schema: JsonObject): JsonObject {
  const { anyOf: _any, oneOf: _one, allOf: _all, not: _not, enum: _enum, $ref: _ref, ...top } = schema;
  const always = [schema, ...arrayOf(schema.allOf)].flatMap((part) => withTarget(part, schema));
  const sometimes = [...arrayOf(schema.anyOf), ...arrayOf(schema.oneOf)].flatMap((part) => withTarget(part, schema));
  const properties = new Map<string, Json[]>();
  for (const part of [...always, ...sometimes]) {
    for (const [name, property] of Object.entries(objectOf(part.properties))) {
      properties.set(name, [...(properties.get(name) ?? []), property]);
    }
  }
  const required = [...new Set(always.flatMap((part) => arrayOf(part.required)))];
  return mendSchema({
    ...top,
    type: 'object',
    properties: Object.fromEntries(
      [...properties].map(([name, forms]) => [name, forms.length === 1 ? forms[0] : { anyOf: forms }]),
    ) as JsonObject,
    required: required.length > 0 ? required : null,
  });
}

/** A part, and the definition that its `$ref` names. */
function withTarget(part: Json, root: JsonObject): JsonObject[] {
  const own = objectOf(part);
  const [, place, name] = /^#\/(\$defs|definitions)\/(.+)$/.exec(String(own.$ref)) ?? [];
  return place && name ? [own, objectOf(objectOf(root[place])[name])] : [own];
}
