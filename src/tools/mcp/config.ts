import { z } from 'zod';
import { effectSchema, namedSchema, textSchema, timeoutSchema, toolNameProblem } from '../commands/settings.js';

/** A server's settings hold for each of its tools that does not have its own. */
const behaviour = {
  effect: effectSchema.optional(),
  approval: z.boolean().optional(),
  timeout: timeoutSchema.optional(),
  /** What an error reported by an effect means: it may have acted (`unknown`, the default), or it did not. */
  onError: z.enum(['unknown', 'failed']).optional(),
};

const serverSchema = z
  .strictObject({
    command: z.string().min(1).optional(),
    args: z.array(textSchema).default([]),
    env: namedSchema(textSchema),
    cwd: z.string().default('.'),
    url: z
      .string()
      .regex(/^(https?:\/\/|\$\{)/, 'expected a URL that starts with https:// or http://')
      .optional(),
    headers: namedSchema(textSchema),
    /** For a server that keeps state, as a browser does: each run gets its own process or session. */
    perRun: z.boolean().default(false),
    ...behaviour,
    /** By the server's own name for the tool. `name: read` stands for `name: {effect: read}`. */
    tools: namedSchema(
      z.preprocess((value) => (typeof value === 'string' ? { effect: value } : value), z.strictObject(behaviour)),
    ),
  })
  .refine(({ command, url }) => !command !== !url, 'give either command (a local server) or url (a remote one)')
  .refine(({ url, args, env }) => !url || args.length + Object.keys(env).length === 0, 'args and env go with command')
  .refine(({ command, headers }) => !command || Object.keys(headers).length === 0, 'headers go with url');

export const mcpSchema = namedSchema(serverSchema, (name) =>
  name.length > 32 ? "a server's name has at most 32 characters, since it starts each tool's" : toolNameProblem(name),
);

export type McpServerConfig = z.output<typeof serverSchema>;
export type McpConfig = z.output<typeof mcpSchema>;
