import { cpSync, existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { createRequire, isBuiltin } from 'node:module';
import { basename, dirname, join, sep } from 'node:path';
import { isCode, isSecretFile, isSecretFileOfPackage } from './secret-files.ts';

const ancestorsOf = (folder: string): string[] =>
  dirname(folder) === folder ? [folder] : [folder, ...ancestorsOf(dirname(folder))];
const packageOf = (folder: string) => JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));

/** Whether Node reads a file that ends in .js as an ES module. */
export function moduleTypeOf(file: string): string | undefined {
  const home = ancestorsOf(dirname(file)).find((folder) => existsSync(join(folder, 'package.json')));
  return home && packageOf(home).type;
}

/**
 * Copies an installed package, and all that it depends on, into `into`/node_modules. One that is not installed is passed
 * over. Files that hold credentials are added to `leftOut`.
 */
export function copyPackage(
  name: string,
  from: string,
  into: string,
  leftOut: Set<string>,
  placed = new Map<string, string>(),
  dependant = into,
): void {
  const installed = ancestorsOf(from)
    .map((folder) => join(folder, 'node_modules', name))
    .find((folder) => existsSync(join(folder, 'package.json')));
  if (!installed) return;
  const source = realpathSync(installed);
  const top = join(into, 'node_modules', name);
  // A second version goes beneath the package that wants it.
  const destination = (placed.get(top) ?? source) === source ? top : join(dependant, 'node_modules', name);
  if (placed.has(destination)) return;
  placed.set(destination, source);
  // A package that is linked in from a workspace is the project's own.
  const isSecret = source.split(sep).includes('node_modules') ? isSecretFileOfPackage : isSecretFile;
  const isWanted = (path: string) => {
    if (/^(node_modules|\.git)$/.test(basename(path))) return false;
    if (statSync(path).isFile() && basename(path) !== 'package.json' && isSecret(path)) leftOut.add(path);
    return !leftOut.has(path);
  };
  cpSync(source, destination, {
    recursive: true,
    dereference: true,
    filter: (path) => path === source || isWanted(path),
  });
  const { dependencies, optionalDependencies, peerDependencies } = packageOf(source);
  for (const needed of Object.keys({ ...dependencies, ...optionalDependencies, ...peerDependencies }))
    copyPackage(needed, source, into, leftOut, placed, destination);
}

/** A module's own files, which are those that it names by a relative path, and the packages that they import. */
export function filesOfModule(entry: string, leftOut: Set<string>): { files: string[]; packages: Map<string, string> } {
  const files = new Set([realpathSync(entry)]);
  const packages = new Map<string, string>();
  for (const file of files) {
    if (!isCode(file)) continue;
    const code = readFileSync(file, 'utf8');
    for (const [, , path = ''] of code.matchAll(/(['"`])(\.\.?\/[^'"`\n]*)\1/g)) {
      const found = resolveFrom(file, path);
      if (found) (isSecretFile(found) ? leftOut : files).add(found);
    }
    for (const [, name = ''] of code.matchAll(/\b(?:from|import|require)\s*\(?\s*['"]((?:@[\w.-]+\/)?\w[\w.:-]*)/g)) {
      if (!isBuiltin(name)) packages.set(name, dirname(file));
    }
  }
  return { files: [...files], packages };
}

function resolveFrom(file: string, path: string): string | undefined {
  try {
    const found = createRequire(file).resolve(path);
    return statSync(found).isFile() ? found : undefined;
  } catch {
    // Only text that looks like a path.
    return undefined;
  }
}
