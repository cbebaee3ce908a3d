import type { VNode } from 'preact';
import type { Json, JsonObject } from '../../../src/core/json.js';
import { visible } from '../format.js';

function textOf(value: Json): string {
  return typeof value === 'string' ? value : JSON.stringify(value, null, 2);
}

export function Arguments({ of }: { of: JsonObject }): VNode {
  if (Object.keys(of).length === 0) return <p class="muted">No arguments.</p>;
  return (
    <dl class="arguments">
      {Object.entries(of).map(([name, value]) => (
        <div key={name}>
          <dt>{visible(name)}</dt>
          <dd>{visible(textOf(value))}</dd>
        </div>
      ))}
    </dl>
  );
}

export function ArgumentFields({ of }: { of: JsonObject }): VNode {
  return (
    <>
      {Object.entries(of).map(([name, value]) => (
        <label key={name}>
          {name}
          <textarea
            class="mono"
            name={`argument:${name}`}
            rows={Math.min(textOf(value).split('\n').length, 14)}
            defaultValue={textOf(value)}
            spellcheck={false}
          />
        </label>
      ))}
    </>
  );
}

/** Reads `ArgumentFields` back. Text stays text, and a field that was not touched keeps its exact value. */
export function editedArguments(original: JsonObject, fields: Record<string, string>): JsonObject {
  const sameLines = (text: string): string => text.replace(/\r\n?/g, '\n');
  const edited = Object.entries(original).map(([name, value]): [string, Json] => {
    const typed = sameLines(fields[`argument:${name}`] ?? '');
    if (typed === sameLines(textOf(value))) return [name, value];
    if (typeof value === 'string') return [name, value.includes('\r\n') ? typed.replaceAll('\n', '\r\n') : typed];
    try {
      return [name, JSON.parse(typed)];
    } catch {
      const example = typeof value === 'number' ? 'a plain number, such as 1250.5' : 'JSON, as it was before';
      throw new Error(`${name}: write ${example}.`);
    }
  });
  return Object.fromEntries(edited);
}

const LINE_KINDS: Record<string, string> = { '+': 'added', '-': 'removed', '@': 'hunk' };

export function Diff({ text }: { text: string }): VNode {
  const lines = visible(text).trimEnd().split('\n');
  const firstHunk = lines.findIndex((line) => line.startsWith('@@'));
  return (
    <pre class="diff">
      {lines.map((line, index) => (
        <span key={index} class={index < firstHunk ? 'hunk' : LINE_KINDS[line.charAt(0)]}>
          {line}
          {'\n'}
        </span>
      ))}
    </pre>
  );
}
