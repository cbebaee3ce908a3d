import { z } from 'zod';
import { listOf } from '../core/schemas.js';

export const ROLES = ['view', 'start', 'approve', 'audit', 'admin'] as const;
export type Role = (typeof ROLES)[number];

const variableSchema = z
  .string()
  .regex(/^[A-Za-z_]\w*$/, 'expected the name of an environment variable; its value belongs in .env');

const webAddressSchema = z
  .url({ protocol: /^https?$/, error: 'expected an address such as https://errand.example.com' })
  .transform((url): string => url.replace(/\/+$/, ''));

const tokenSchema = z.strictObject({
  tokenEnv: variableSchema,
  roles: listOf(z.enum(ROLES)).refine((roles) => roles.length > 0, `give at least one of ${ROLES.join(', ')}`),
});

const triggerSchema = z.strictObject({
  agent: z.string().min(1),
  secretEnv: variableSchema,
  /** How the sender proves itself, and what makes two deliveries the same event. */
  kind: z.enum(['standard', 'github', 'alertmanager', 'bearer']).default('standard'),
  /** Dotted paths into the body that together name the event. */
  key: listOf(z.string().min(1)),
  task: z.string().min(1).optional(),
});

export type Trigger = z.output<typeof triggerSchema>;

/** A colon is left out so that no token can take the name of a trigger's user, `trigger:NAME`. */
const personSchema = z.string().regex(/^[^\p{Cc}:]{1,100}$/u, 'a name has at most 100 characters and no colon');
const triggerNameSchema = z.string().regex(/^[\w-]{1,64}$/, 'a name has only letters, digits, - and _');

export const serverSettingsSchema = z.preprocess(
  (value) => value ?? {},
  z.strictObject({
    /** Where people reach the console; notifications link to it. */
    url: webAddressSchema.optional(),
    /** More host names that requests may carry, such as the service's name in a cluster. */
    hosts: listOf(z.string().min(1).toLowerCase()),
    temporalUi: webAddressSchema.optional(),
    tokens: z.preprocess((value) => value ?? {}, z.record(personSchema, tokenSchema)),
    triggers: z.preprocess((value) => value ?? {}, z.record(triggerNameSchema, triggerSchema)),
  }),
);

export type ServerSettings = z.output<typeof serverSettingsSchema>;

/** The values that must reach neither a model nor history. */
export function serverSecrets(settings: ServerSettings, env: NodeJS.ProcessEnv): string[] {
  const variables = [
    'ERRAND_TOKEN',
    ...Object.values(settings.tokens).map((token) => token.tokenEnv),
    ...Object.values(settings.triggers).map((trigger) => trigger.secretEnv),
  ];
  return [...variables.map((name) => env[name] ?? ''), ...(env.ERRAND_ENCRYPTION_KEYS ?? '').split(/[\s,]+/)]
    .map((value) => value.trim())
    .filter(Boolean);
}
