import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { listOf } from '../core/schemas.js';
import { modelConfigSchema } from '../models/config.js';
import { embeddingsConfigSchema } from '../models/embeddings.js';
import { storageConfigSchema } from '../storage/config.js';
import { commandsSchema } from '../tools/commands/config.js';
import { databasesSchema } from '../tools/databases/config.js';
import { mcpSchema } from '../tools/mcp/config.js';
import { credentialsSchema } from '../tools/web/config.js';
import { serverSettingsSchema } from './server-settings.js';
import { readYaml } from './yaml.js';

export const settingsSchema = z.strictObject({
  models: z.record(z.string().min(1), modelConfigSchema).default({}),
  embeddings: embeddingsConfigSchema.optional(),
  storage: storageConfigSchema.prefault({}),
  mcp: mcpSchema.prefault({}),
  commands: commandsSchema.prefault({}),
  databases: databasesSchema.prefault({}),
  credentials: credentialsSchema.prefault({}),
  server: serverSettingsSchema.prefault({}),
  /** A webhook that hears when a request opens and when a run ends. */
  notify: z.strictObject({ url: z.url({ protocol: /^https?$/ }), secretEnv: z.string().min(1) }).optional(),
  /** npm packages that export tools and task templates. */
  packages: listOf(z.string().min(1)),
  /** Names of more environment variables whose values must reach neither a model nor history. */
  secrets: listOf(z.string().min(1)),
});

export type Settings = z.output<typeof settingsSchema>;
export type SettingsInput = z.input<typeof settingsSchema>;

export async function loadSettings(root: string): Promise<Settings> {
  const path = ['errand.yaml', 'errand.yml'].map((name) => join(root, name)).find(existsSync);
  return path ? readYaml(path, settingsSchema) : settingsSchema.parse({});
}
