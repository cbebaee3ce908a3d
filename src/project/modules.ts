import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Jiti, ModuleCache } from 'jiti';
import { ConfigError } from '../core/errors.js';
import { messageOf } from '../core/text.js';
import * as authoring from './authoring.js';

export type Exports = Record<string, unknown>;
export type ImportModule = (specifier: string) => Promise<Exports>;

export const MODULE_FILE = /^(?!.*\.(d|test|spec)\.\w+$).+\.(ts|mts|js|mjs)$/;

/** The files of one folder of the project, as paths from its root. Names that start with `.` or `_` are left alone. */
export function filesIn(root: string, folder: string, pattern: RegExp): string[] {
  if (!existsSync(join(root, folder))) return [];
  const names = readdirSync(join(root, folder)).filter((name) => /^[^._]/.test(name) && pattern.test(name));
  return names.sort().map((name) => `${folder}/${name}`);
}

/**
 * Imports a project's TypeScript or JavaScript file (`./tools/x.ts`), or a package installed in the project. Files that
 * import the same module share it. With `again`, an ES module is not left to Node, which would give its old self.
 */
export function moduleImporter(root: string, again = false): ImportModule {
  let loader: Promise<Jiti> | undefined;
  const cache: ModuleCache = {};
  return async (specifier) => {
    loader ??= import('jiti').then(({ createJiti }) =>
      createJiti(join(root, 'errand.js'), {
        moduleCache: false,
        interopDefault: false,
        virtualModules: { errand: authoring },
      }),
    );
    try {
      const jiti = await loader;
      if (!specifier.startsWith('./')) return await jiti.import<Exports>(specifier);
      const filename = fileURLToPath(jiti.esmResolve(specifier)).replaceAll(sep, '/');
      const source = readFileSync(filename, 'utf8');
      const forceTranspile = (again && /^\s*export\b/m.test(source)) || undefined;
      return await (cache[filename]?.exports ??
        jiti.evalModule(source, { filename, cache, async: true, forceTranspile }));
    } catch (error) {
      throw new ConfigError(`${specifier.replace(/^\.\//, '')} could not be loaded: ${messageOf(error)}`);
    }
  };
}
