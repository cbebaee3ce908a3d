// What settings take from the environment, and what a child process gets of it.
import { ToolError } from '../errors.js';

const VARIABLE = /\$\{([A-Za-z_]\w*)\}/g;

/** What programs need in order to start, on each system. None holds a secret. */
const HARMLESS =
  /^(PATH|HOME|USER|LOGNAME|LANG|LC_\w+|TZ|TMPDIR|TEMP|TMP|PATHEXT|COMSPEC|SYSTEMROOT|SYSTEMDRIVE|WINDIR|USERNAME|USERPROFILE|HOMEDRIVE|HOMEPATH|APPDATA|LOCALAPPDATA|PROGRAMDATA|PROGRAMFILES)$/i;

export function variablesIn(template: string): string[] {
  return [...template.matchAll(VARIABLE)].map((match) => match[1] as string);
}

/** Fills in each variable of a setting. A missing one fails the call that needs it, and no other. */
export function expand(template: string, env: NodeJS.ProcessEnv, where: string): string {
  return template.replace(VARIABLE, (_reference, name: string) => {
    const value = env[name]?.trim();
    if (value) return value;
    throw new ToolError(`${where} needs the environment variable ${name}, which is not set.`, {
      next: 'tell the user to set it in .env and restart the worker.',
    });
  });
}

export function expandAll(
  templates: Record<string, string>,
  env: NodeJS.ProcessEnv,
  where: string,
): Record<string, string> {
  return Object.fromEntries(Object.entries(templates).map(([name, value]) => [name, expand(value, env, where)]));
}

/** Whatever settings take from the environment counts as a secret. */
export function secretsIn(templates: string[], env: NodeJS.ProcessEnv): string[] {
  return templates.flatMap(variablesIn).flatMap((name) => env[name]?.trim() || []);
}

export function cleanEnvironment(
  declared: Record<string, string>,
  env: NodeJS.ProcessEnv,
  where: string,
): Record<string, string> {
  const kept = Object.entries(env).filter(([name, value]) => value !== undefined && HARMLESS.test(name));
  return { ...(Object.fromEntries(kept) as Record<string, string>), ...expandAll(declared, env, where) };
}
