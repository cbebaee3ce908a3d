import { z } from 'zod';
import { durationSchema } from '../../core/schemas.js';
import { parameterFields, parameterNameProblem, parameterSchema, SCALAR_TYPES } from '../commands/parameters.js';
import { namedSchema, toolNameProblem } from '../commands/settings.js';
import { compile } from './sql.js';

const querySchema = z
  .strictObject({
    description: z.string().min(1),
    /** Takes parameters as `:name`, and the run's user as `:user`. */
    sql: z.string().min(1),
    parameters: namedSchema(
      parameterSchema(z.strictObject({ ...parameterFields, type: z.enum(SCALAR_TYPES).default('string') })),
      (name) =>
        name === 'user'
          ? ":user is always the run's user, which the model cannot set; remove this"
          : parameterNameProblem(name),
    ),
  })
  .superRefine(({ sql, parameters }, context) => {
    const { names } = compile(sql, 'postgres');
    for (const name of new Set(names)) {
      if (name === 'user' || Object.hasOwn(parameters, name)) continue;
      context.addIssue({ code: 'custom', path: ['sql'], message: `:${name} is not declared under parameters` });
    }
    for (const name of Object.keys(parameters)) {
      if (names.includes(name)) continue;
      context.addIssue({
        code: 'custom',
        path: ['parameters', name],
        message: `never used; write :${name} in sql, unquoted`,
      });
    }
  });

const databaseSchema = z.strictObject({
  /** A `postgres://` URL, or the path of a SQLite file. */
  url: z.string().min(1),
  maxRows: z.int().min(1).max(100_000).default(1000),
  timeout: durationSchema.prefault('10s'),
  queries: namedSchema(querySchema, toolNameProblem),
});

export const databasesSchema = namedSchema(databaseSchema, toolNameProblem);

export type QueryConfig = z.output<typeof querySchema>;
export type DatabaseConfig = z.output<typeof databaseSchema>;
export type DatabasesConfig = z.output<typeof databasesSchema>;
