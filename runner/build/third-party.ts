/** Declares the bundled packages, which a user's `npm audit` cannot see: their licences, and a CycloneDX SBOM. */
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { Metafile } from 'esbuild';

const manifestIn = (folder: string) => JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));

function findPackage(name: string, from: string): string {
  const folder = join(from, 'node_modules', name);
  if (existsSync(folder)) return folder;
  if (dirname(from) === from) throw new Error(`${name} is not installed`);
  return findPackage(name, dirname(from));
}

/** A package's licence and notice files, or else the licence that its README spells out. */
function licenceText(folder: string): string {
  const read = (name: RegExp) =>
    readdirSync(folder, { withFileTypes: true })
      .filter((entry) => entry.isFile() && name.test(entry.name))
      .map((entry) => readFileSync(join(folder, entry.name), 'utf8').trim())
      .join('\n\n');
  const inReadme = () => /^#+ *licen[cs]e\s+([\s\S]*?copyright[\s\S]*?warrant[\s\S]*)/im.exec(read(/^readme/i))?.[1];
  const text = read(/^(licen[cs]e|copying)/i) || inReadme();
  if (!text) throw new Error(`${folder} is bundled, but has no licence text`);
  return `${text}\n\n${read(/^notice/i)}`.trim();
}

function componentIn(folder: string) {
  const { name, version, license } = manifestIn(folder);
  const purl = `pkg:npm/${name.replace('@', '%40')}@${version}`;
  const licenses = typeof license === 'string' ? [{ expression: license }] : undefined;
  return { type: 'library', 'bom-ref': purl, name, version, purl, licenses };
}

const packagesOf = (files: string[]) =>
  new Set(
    files.flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []).map((folder) => resolve(folder)),
  );

function bundledFolders(metafiles: Metafile[]): string[] {
  const read = packagesOf(metafiles.flatMap(({ inputs }) => Object.keys(inputs)));
  const outputs = metafiles.flatMap((metafile) => Object.values(metafile.outputs));
  const folders = packagesOf(outputs.flatMap(({ inputs }) => Object.keys(inputs)));
  // A dependency that esbuild never read may be inside the package's own files, as jsep is in jsonpath-plus.
  for (const folder of folders)
    for (const name of Object.keys(manifestIn(folder).dependencies ?? {})) {
      const found = findPackage(name, folder);
      if (!read.has(found) && !name.startsWith('@types/')) folders.add(found);
    }
  return [...folders].sort();
}

/** Throws if a package has no licence text. */
export function declareBundled(metafiles: Metafile[], root = '.'): void {
  const packages = bundledFolders(metafiles).map((folder) => ({
    component: componentIn(folder),
    text: licenceText(folder),
  }));
  const distinct = [...new Map(packages.map((one) => [one.component.purl, one])).values()];

  const notices = distinct.map(
    ({ component: { name, version, licenses }, text }) =>
      `${name} ${version} (${licenses?.[0]?.expression ?? 'see below'})\n\n${text}\n`,
  );
  writeFileSync(join(root, 'dist/THIRD-PARTY-NOTICES.txt'), notices.join(`\n${'-'.repeat(80)}\n\n`));
  const sbom = {
    bomFormat: 'CycloneDX',
    specVersion: '1.6',
    version: 1,
    metadata: { component: { ...componentIn(root), type: 'application' } },
    components: distinct.map(({ component }) => component),
  };
  writeFileSync(join(root, 'dist/sbom.cdx.json'), `${JSON.stringify(sbom, null, 2)}\n`);
}
