import { z } from 'zod';
import { variablesIn } from '../commands/environment.js';
import { namedSchema, textSchema } from '../commands/settings.js';
import { parseHost } from './hosts.js';

const FROM_ENVIRONMENT = `a secret comes from the environment: write \${NAME} here, and set NAME in .env`;
const secretSchema = z.string().refine((text) => variablesIn(text).length > 0, FROM_ENVIRONMENT);

const credentialSchema = z
  .strictObject({
    bearer: secretSchema.optional(),
    basic: z.strictObject({ user: textSchema, password: textSchema }).optional(),
    headers: namedSchema(textSchema),
    query: namedSchema(textSchema),
    /** For webhooks whose path is the secret: the path that the model uses, and the real one. */
    paths: namedSchema(secretSchema, (path) => (path.startsWith('/') ? undefined : 'a path starts with "/"')),
  })
  .refine((credential) => variablesIn(JSON.stringify(credential)).length > 0, FROM_ENVIRONMENT);

export const credentialsSchema = namedSchema(credentialSchema, (host) =>
  parseHost(host)?.host.startsWith('*') === false
    ? undefined
    : 'expected one host, such as api.example.com or localhost:8080',
);

export type Credential = z.output<typeof credentialSchema>;
export type CredentialsConfig = z.output<typeof credentialsSchema>;
