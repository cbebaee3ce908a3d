import { z } from 'zod';
import { inputSchema, type Scalar } from '../commands/parameters.js';
import { defineTool, type ToolContext, type ToolDefinition } from '../definition.js';
import { ToolError } from '../errors.js';
import type { DatabasesConfig, QueryConfig } from './config.js';
import { createDatabase, type Database, secretsOf } from './database.js';
import { compile } from './sql.js';

/** A tool's own limit comes after the query's, whose message says more. */
const MARGIN_MS = 5000;

export function databaseTools(
  databases: DatabasesConfig,
  root: string,
  env: NodeJS.ProcessEnv,
): { tools: ToolDefinition[]; secrets: string[]; close(): Promise<void> } {
  const open = new Map<string, Database>();
  const named = Object.entries(databases).flatMap(([source, config]) => {
    const database = createDatabase(source, config, root, env);
    open.set(source, database);
    return Object.entries(config.queries).map(([name, query]) => ({
      ...namedQueryTool(name, query, source, database),
      timeout: `${config.timeout + MARGIN_MS}ms`,
    }));
  });
  const longest = Math.max(0, ...Object.values(databases).map(({ timeout }) => timeout));
  return {
    tools: [{ ...queryTool(open), timeout: `${longest + MARGIN_MS}ms` }, ...named],
    secrets: [...new Set(Object.values(databases).flatMap((config) => secretsOf(config, env)))],
    async close() {
      await Promise.all([...open.values()].map((database) => database.close()));
    },
  };
}

function queryTool(databases: Map<string, Database>): ToolDefinition {
  function choose(name: string | undefined, { allow }: ToolContext): [string, Database] {
    const allowed = [...databases].filter(([candidate]) => allow.databases.includes(candidate));
    const chosen = allowed.find(([candidate]) => (name ? candidate === name : allowed.length === 1));
    if (chosen) return chosen;
    if (allowed.length === 0) {
      throw new ToolError('This agent may not run its own SQL on any database.', {
        cause: "its allow.databases names no database of errand.yaml's.",
        next: 'use its other tools, or tell the user.',
      });
    }
    throw new ToolError(name ? `This agent may not run its own SQL on ${name}.` : 'There are several databases.', {
      next: `set database to one of: ${allowed.map(([candidate]) => candidate).join(', ')}.`,
    });
  }

  return defineTool({
    name: 'query_database',
    description:
      'Run one read-only SELECT on a SQLite or Postgres database. Call it first without sql to see the dialect, tables and columns. Count and add up in SQL.',
    input: z.strictObject({
      database: z.string().optional().describe('May be left out when there is only one'),
      sql: z.string().max(50_000).optional(),
    }),
    effect: 'read',
    preview: ({ database }, context) => void choose(database, context),
    async run({ database: wanted, sql }, context) {
      const [name, database] = choose(wanted, context);
      if (sql?.trim()) return database.query({ sql, values: [], free: true }, context.signal);
      const { dialect, tablesSql } = await database.engine();
      const { rows, note } = await database.query({ sql: tablesSql, values: [], free: false }, context.signal);
      return { database: name, dialect, tables: rows, note };
    },
  });
}

function namedQueryTool(name: string, query: QueryConfig, source: string, database: Database): ToolDefinition {
  const needsUser = compile(query.sql, 'postgres').names.includes('user');

  function check({ allow, user }: ToolContext): undefined {
    if (!allow.databases.includes(source) && !allow.databases.includes(`${source}.${name}`)) {
      throw new ToolError(`This agent may not use ${name}.`, {
        cause: `its allow.databases lists neither ${source} nor ${source}.${name}.`,
        next: 'tell the user.',
      });
    }
    if (needsUser && !user) {
      throw new ToolError(`${name} answers only for a known user, and this run has none.`, {
        cause: 'the run was started without a user.',
        next: 'say so. A user cannot be set from inside a run.',
      });
    }
  }

  return defineTool({
    name,
    description: query.description,
    input: inputSchema(query.parameters),
    effect: 'read',
    preview: (_args, context) => check(context),
    async run(args, context) {
      check(context);
      const { text, names } = compile(query.sql, (await database.engine()).dialect);
      const values = names.map((key) => (key === 'user' ? context.user : (args[key] as Scalar | undefined)) ?? null);
      return database.query({ sql: text, values, free: false }, context.signal);
    },
  });
}
