import { join } from 'node:path';

/** The installed package's folder. This file and the bundles that hold it are both one level below it. */
export const packageRoot = join(import.meta.dirname, '..');

export const builtFile = (name: string) => join(packageRoot, 'dist', name);

/** The script that starts the `verdict` command, for processes that Verdict starts itself. */
export const launcher = join(packageRoot, 'bin', 'verdict.js');
