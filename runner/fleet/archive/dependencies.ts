import { cpSync, existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { createRequire, isBuiltin } from 'node:module';
import { basename, dirname, join } from 'node:path';

const ancestorsOf = (folder: string): string[] =>
  dirname(folder) === folder ? [folder] : [folder, ...ancestorsOf(dirname(folder))];
const packageOf = (folder: string) => JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));

/** Whether Node reads a file that ends in .js as an ES module. */
export function moduleTypeOf(file: string): string | undefined {
  const home = ancestorsOf(dirname(file)).find((folder) => existsSync(join(folder, 'package.json')));
  return home && packageOf(home).type;
}

/** Copies an installed package, and all that it depends on, into `into`/node_modules. One that is not installed is passed over. */
export function copyPackage(
  name: string,
  from: string,
  into: string,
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
  cpSync(source, destination, {
    recursive: true,
    dereference: true,
    filter: (path) => path === source || !/^(node_modules|\.git|\.env.*)$/.test(basename(path)),
  });
  const { dependencies, optionalDependencies, peerDependencies } = packageOf(source);
  for (const needed of Object.keys({ ...dependencies, ...optionalDependencies, ...peerDependencies }))
    copyPackage(needed, source, into, placed, destination);
}

const holdsSecrets = /^\.env|\.(env|key|pem)$/;

/** A module's own files, which are those that it names by a relative path, and the packages that they import. */
export function filesOfModule(entry: string): { files: string[]; packages: Map<string, string> } {
  const files = new Set([realpathSync(entry)]);
  const packages = new Map<string, string>();
  for (const file of files) {
    if (!/\.[cm]?[jt]s$/.test(file)) continue;
    const code = readFileSync(file, 'utf8');
    for (const [, , path = ''] of code.matchAll(/(['"`])(\.\.?\/[^'"`\n]*)\1/g)) {
      const found = resolveFrom(file, path);
      if (found && !holdsSecrets.test(basename(found))) files.add(found);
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
