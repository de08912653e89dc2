import { cpSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, posix, relative, resolve } from 'node:path';
import type { Environment } from '../../environments/environment.ts';
import { readDescription } from '../../environments/load.ts';
import { isPluginPath } from '../../environments/plugin-path.ts';
import { Secrets } from '../../environments/secrets.ts';
import { manifestHash } from '../../manifest-schema/hash.ts';
import { rootMarker } from '../../manifest-schema/input-files.ts';
import { loadManifest } from '../../manifest-schema/load.ts';
import { InvalidInput, problemsOf } from '../../manifest-schema/problems.ts';
import type { EnvironmentFile, Manifest } from '../../manifest-schema/types.ts';
import { makeFolder } from '../files/folders.ts';
import { packageRoot } from '../files/installation.ts';
import { withSlashes } from '../files/paths.ts';
import { rename } from '../files/rename.ts';
import { builtIn } from '../registry/built-in.ts';
import { stringifyJson } from '../values/json.ts';
import { bake, literalSecrets } from './bake.ts';
import { copyPackage, filesOfModule, moduleTypeOf } from './dependencies.ts';
import { isCode, lineOfSecretIn } from './secret-files.ts';
import { scripts, supportFiles } from './templates.ts';

/** The runner's dependencies that a run and the Status page need. */
const runnerPackages = ['playwright-core', 'axe-core', 'libsql'];

/**
 * Writes an archive whole or not at all, and gives the variables that it reads and the files that it leaves out as
 * they hold credentials. Throws `InvalidInput`.
 */
export async function pack(
  manifest: Manifest,
  environment: Environment & { file: string },
  out: string,
): Promise<{ variables: string[]; leftOut: string[] }> {
  if (existsSync(out) && (!statSync(out).isDirectory() || readdirSync(out).length > 0)) {
    throw new InvalidInput([
      { file: out, message: 'this already exists and is not empty; it may hold results, so nothing was written' },
    ]);
  }
  const { value, source, registry } = await readDescription(environment.file, builtIn);
  // Drop the `x-` keys: their anchors are already expanded, and unused parts of them may hold secrets.
  const description = Object.fromEntries(
    Object.entries(value as object).filter(([key]) => !/^(x-|\$schema)/.test(key)),
  ) as EnvironmentFile;
  const literals = await literalSecrets(description, registry);
  if (source && literals.length > 0) throw new InvalidInput(literals.map((finding) => source.problem(finding)));

  makeFolder(dirname(resolve(out)));
  const draft = mkdtempSync(`${resolve(out)}.`);
  try {
    const archive = new Archive(
      join(draft, 'archive'),
      new Secrets([...environment.secrets].filter((secret) => secret.length >= 8)),
    );
    archive.addManifest(manifest);
    if (manifest.inputs.size > 0) await refuseOtherTests(manifest, join(archive.folder, 'manifest'));
    const baked = stringifyJson(
      bake(description, environment, (file, home, part) => archive.addFile(file, home, part)),
      2,
    );
    const variables = [...new Set(Array.from(baked.matchAll(/\$\{env\.(\w+)/g), ([, name = '']) => name))].sort();
    archive.write('verdict.env.yaml', `${baked}\n`);
    for (const [name, text] of Object.entries(supportFiles(variables))) archive.write(name, text);
    for (const [name, text] of Object.entries(scripts)) archive.write(name, text, 0o755);
    const placed = new Map<string, string>();
    for (const name of environment.plugins.filter((plugin) => !isPluginPath(plugin)))
      copyPackage(
        /^(@[^/]+\/)?[^/]+/.exec(name)?.[0] ?? name,
        environment.directory,
        archive.folder,
        archive.leftOut,
        placed,
      );
    archive.addRunner();
    rmSync(out, { recursive: true, force: true });
    rename(archive.folder, out);
    return { variables, leftOut: [...archive.leftOut] };
  } finally {
    rmSync(draft, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** An archive's manifest is a folder, in which a body that is itself a manifest would be run. */
async function refuseOtherTests(manifest: Manifest, folder: string): Promise<void> {
  const packed = await loadManifest(folder, manifest.registry).then(manifestHash, problemsOf);
  if (packed === manifestHash(manifest)) return;
  const cause = Array.isArray(packed) ? packed[0]?.message : 'a file that it names reads as a manifest';
  const message = `an archive would not have the same tests as this manifest: ${cause}`;
  throw new InvalidInput([{ file: manifest.files?.[0], message }]);
}

const inside = (folder: string, path: string) => withSlashes(relative(folder, path));

function commonFolder(files: string[]): string {
  let top = dirname(files[0] ?? '.');
  while (files.some((file) => inside(top, file).startsWith('../'))) top = dirname(top);
  return top;
}

class Archive {
  readonly leftOut = new Set<string>();

  constructor(
    readonly folder: string,
    readonly secrets: Secrets,
  ) {}

  write(name: string, content: string | Buffer, mode?: number): void {
    makeFolder(dirname(join(this.folder, name)));
    writeFileSync(join(this.folder, name), content, { mode });
  }

  /** Numbered, so that they are read in the same order. One that names files gets a folder, laid out as its own is. */
  addManifest({ files = [], inputs }: Manifest): void {
    for (const [index, file] of files.entries()) {
      const number = files.length > 1 ? `${String(index + 1).padStart(String(files.length).length, '0')}-` : '';
      const stem = basename(file)
        .replace(/\.(ya?ml|json)$/i, '')
        .replace(/^\.|\.(?=env$)|^(?=env$)/gi, '_');
      const name = `${stem}${/\.json$/i.test(file) ? '.json' : '.yaml'}`;
      const named = [...inputs.values()].flatMap(({ namedBy }) => namedBy.get(file) ?? []);
      if (named.length === 0) {
        this.#copy(file, `manifest/${number}${name}`);
        continue;
      }
      const home = `manifest/${number}${stem}`;
      // As high as any path climbs, even one that comes back into the file's own folder.
      const top = commonFolder(
        named.map((path) => resolve(dirname(file), path.replace(/^((?:\.\.\/)*).*/s, '$1file'))),
      );
      // A folder of manifests is not searched below a hidden name.
      const folder = posix.join(home, inside(top, dirname(resolve(file))).replace(/(^|\/)\./g, '$1_'));
      this.#copy(file, `${folder}/${name}`);
      for (const path of named) this.#copy(resolve(dirname(file), path), posix.join(folder, path));
      this.write(`${home}/${rootMarker}`, '');
    }
  }

  /** A PEM file, or a module with all that it imports. */
  addFile(file: string, home: string, part: string): string {
    if (!existsSync(file))
      throw new InvalidInput([{ file, message: `no such file; the target "${basename(home)}" needs it` }]);
    if (part !== 'module') return this.#copy(file, `${home}/${part}.pem`);
    const { files, packages } = filesOfModule(file, this.leftOut);
    // Without its code a module cannot run, so that is refused and not left out.
    for (const own of files.filter(isCode)) {
      const line = lineOfSecretIn(readFileSync(own, 'utf8'));
      const message = `line ${line} holds a literal credential, which an archive must not; read it from a variable`;
      if (line) throw new InvalidInput([{ file: own, message }]);
    }
    const top = commonFolder(files);
    const [entry = ''] = files.map((own) => this.#copy(own, `${home}/${inside(top, own)}`));
    if (!existsSync(join(this.folder, home, 'package.json')))
      this.write(`${home}/package.json`, stringifyJson({ type: moduleTypeOf(file) }));
    const placed = new Map<string, string>();
    for (const [name, from] of packages) copyPackage(name, from, join(this.folder, home), this.leftOut, placed);
    return entry;
  }

  addRunner(): void {
    const runner = join(this.folder, 'runner');
    const isNeeded = (path: string) => !/^dist.(types|stamp|index\.cjs)/.test(relative(packageRoot, path));
    for (const part of ['bin', 'dist', 'LICENSE'])
      cpSync(join(packageRoot, part), join(runner, part), { recursive: true, filter: isNeeded });
    const { name, version, license, dependencies } = JSON.parse(
      readFileSync(join(packageRoot, 'package.json'), 'utf8'),
    );
    const needed = Object.fromEntries(runnerPackages.map((dependency) => [dependency, dependencies[dependency]]));
    this.write(
      'runner/package.json',
      stringifyJson({ name, version, license, private: true, dependencies: needed }, 2),
    );
    const placed = new Map<string, string>();
    for (const dependency of runnerPackages) copyPackage(dependency, packageRoot, runner, new Set(), placed);
  }

  #copy(file: string, name: string): string {
    const content = readFileSync(file);
    // A secret that is a plain word, as a development password often is, is in many a file by chance.
    const holdsSecret = this.secrets
      .spans(String(content))
      .some(([start, end]) => !/^[a-z]{8,11}$/.test(String(content).slice(start, end)));
    if (holdsSecret || /-----BEGIN [A-Z ]*PRIVATE KEY/.test(String(content))) {
      throw new InvalidInput([
        { file, message: "this file holds one of the environment's secrets, which an archive must not" },
      ]);
    }
    this.write(name, content);
    return `./${name}`;
  }
}
