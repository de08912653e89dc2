import { basename, join } from 'node:path';

/** The installed package's folder. The bundles that hold this file are one level below it, and its source is two. */
export const packageRoot = join(import.meta.dirname, basename(import.meta.dirname) === 'dist' ? '..' : '../..');

export const builtFile = (name: string) => join(packageRoot, 'dist', name);

/** The script that starts the `verdict` command, for processes that Verdict starts itself. */
export const launcher = join(packageRoot, 'bin', 'verdict.js');
