import type Database from 'libsql';

/** SQLite's flag on functions with side effects. libsql ships some: `readfile`, `writefile`, `sha3_query`. */
const DIRECT_ONLY = 0x80000;

type Instruction = { opcode: string; p4: string | null };

/**
 * Prepares one SELECT that can touch nothing but its own database. A read-only connection is not enough: it still
 * runs ATTACH and VACUUM INTO. As a subquery, SQLite's grammar takes only a SELECT, and its compiled program shows
 * each function and virtual table that it would use, however they were spelt.
 */
export function prepareSelect(db: Database.Database, sql: string, limit: number): Database.Statement {
  const explain = (text: string): Instruction[] => db.prepare(`EXPLAIN ${text}`).all() as Instruction[];
  const select = `SELECT * FROM (\n${sql}\n) LIMIT ${limit}`;
  const unsafe = db
    .prepare(`SELECT name FROM pragma_function_list WHERE flags & ${DIRECT_ONLY} OR name LIKE 'sqlite3mc%'`)
    .pluck()
    .all() as string[];
  // SQLite has no escapes in names, so text that holds none of these is safe. Not explaining it also spares libsql a
  // crash on the bytes of a blob literal.
  const lowered = sql.toLowerCase();
  if (![...unsafe, 'fsdir'].some((name) => lowered.includes(name))) return db.prepare(select);
  // A program names a virtual table by its address, so `fsdir`, which lists and reads folders, is known by that.
  const hasFsdir = db.prepare(`SELECT 1 FROM pragma_module_list WHERE name = 'fsdir'`).all().length > 0;
  const fsdir = hasFsdir ? explain(`SELECT * FROM fsdir('.')`).find(({ opcode }) => opcode === 'VOpen') : undefined;
  for (const { opcode, p4 } of explain(select)) {
    const name = p4?.split('(')[0]?.toLowerCase() ?? '';
    if (/^(Function|PureFunc|Agg)/.test(opcode) && unsafe.includes(name)) throw new Error(`${name}() is not allowed`);
    if (opcode === 'VOpen' && p4 === fsdir?.p4) throw new Error('fsdir is not allowed');
  }
  return db.prepare(select);
}
