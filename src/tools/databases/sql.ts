// The little that is read of SQL text. Nothing here guards anything: the databases do that.

export type Dialect = 'sqlite' | 'postgres';

/** Text, quoted names and comments, where a colon or semicolon means nothing. */
const INERT = String.raw`\b[eE]'(?:[^'\\]|\\.)*'|'[^']*'|"[^"]*"|--[^\n]*|/\*.*?(?:\*/|$)|\$(?<tag>[A-Za-z_]*)\$.*?(?:\$\k<tag>\$|$)`;
const PARAMETER = new RegExp(
  String.raw`${INERT}|::|(?<!\w):(?<name>[A-Za-z]\w*)(?<test>\s+is\s+(?:not\s+)?null\b)?`,
  'gis',
);
const TOKEN = new RegExp(String.raw`${INERT}|[^\s;]`, 'gs');

/** Turns each `:name` into the dialect's numbered placeholder; `names` says what to bind to each. */
export function compile(sql: string, dialect: Dialect): { text: string; names: string[] } {
  const slots = new Map<string, { name: string; number: number }>();
  const text = sql.replace(PARAMETER, (token, _tag, name: string | undefined, test: string | undefined) => {
    if (name === undefined) return token;
    // Postgres cannot infer a type from `IS NULL`, so that test gets a placeholder of its own.
    const key = test ? `${name}?` : name;
    const slot = slots.get(key) ?? { name, number: slots.size + 1 };
    slots.set(key, slot);
    const placeholder = `${dialect === 'sqlite' ? '?' : '$'}${slot.number}`;
    return test ? `CAST(${placeholder} AS text)${test}` : placeholder;
  });
  return { text, names: [...slots.values()].map(({ name }) => name) };
}

/** Drops the closing semicolon and any comments around it. */
export function withoutEnding(sql: string): string {
  let end = 0;
  for (const { 0: token, index } of sql.matchAll(TOKEN)) if (!/^(--|\/\*)/.test(token)) end = index + token.length;
  return sql.slice(0, end);
}
