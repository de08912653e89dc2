import { createRequire } from 'node:module';
import { basename, join } from 'node:path';

/** The installed package's folder. The bundles that hold this file are one level below it, and its source is two. */
export const packageRoot = join(import.meta.dirname, basename(import.meta.dirname) === 'dist' ? '..' : '../..');

export const builtFile = (name: string) => join(packageRoot, 'dist', name);

/** The script that starts the `verdict` command, for processes that Verdict starts itself. */
export const launcher = join(packageRoot, 'bin', 'verdict.js');

/** Loads a bundle that the build keeps apart from the command's, such as `markup` for `dist/markup.cjs`. */
export const loadBuilt = <Module>(name: string): Module => createRequire(launcher)(builtFile(`${name}.cjs`));
