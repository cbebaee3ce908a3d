import { realpathSync, statSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { ConfigError } from '../core/errors.js';
import { paint, shellWord } from './terminal.js';

/** The real path of a folder that must exist. */
export function realFolder(path = '.'): string {
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return realpathSync(path);
  throw new ConfigError(`There is no folder ${resolve(path)}.`);
}

/** Where the project is and where the user is, which `-C` sets apart. */
export class Place {
  constructor(
    readonly root: string,
    private readonly cwd: string,
    private readonly program = 'errand',
  ) {}

  /** A path that the user typed, which starts from where they are and not from `-C`. */
  path(typed: string): string {
    return resolve(this.cwd, typed);
  }

  /** A path in the project, as the user would type it. */
  display(path: string): string {
    const near = relative(this.cwd, resolve(this.root, path));
    return near.startsWith('..') ? resolve(this.root, path) : near || '.';
  }

  /** A command line for the user to paste. */
  hint(...words: string[]): string {
    const where = this.display('.') === '.' ? [] : ['-C', this.display('.')];
    return paint('cyan', [this.program, ...[...where, ...words].map(shellWord)].join(' '));
  }
}
