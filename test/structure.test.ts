import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { describe, expect, test } from 'vitest';
import { validateManifest } from '../runner/index.ts';
import { readEnvironment } from './support/inputs.ts';
import { folderWith, root } from './support/verdict.ts';

const read = (file) => readFileSync(join(root, file), 'utf8');
const filesIn = (folder, pattern) =>
  readdirSync(join(root, folder), { recursive: true })
    .filter((name) => pattern.test(name))
    .map((name) => join(folder, name));

describe('the source', () => {
  const inRunner = (names) => names.split(' ').map((name) => `runner/${name}`);
  /** Each may import only from itself and from those before it. */
  const layers = [
    ...inRunner('values errors files process network'),
    'manifest-schema',
    'environments',
    'kinds',
    ...inRunner('assertions engine health uptime logging planning shards store alerts registry recording fleet'),
    ...inRunner('reports archive authoring pull-requests server cli index build'),
  ];
  const layerOf = (file) => layers.findIndex((layer) => file.startsWith(layer));
  const sources = ['manifest-schema', 'environments', 'kinds', 'runner'].flatMap((folder) =>
    filesIn(folder, /(?<!\.d)\.tsx?$/),
  );

  test('imports point one way', () => {
    const backwards = sources.flatMap((file) =>
      [...read(file).matchAll(/(?:from |import\()'(\.[^']*\.tsx?)/g)]
        .map(([, path]) => relative(root, join(root, dirname(file), path)))
        // It has only types, which say what a definition is.
        .filter((target) => target !== 'kinds/definition.ts')
        .filter((target) => layerOf(target) < 0 || layerOf(target) > layerOf(file))
        .map((target) => `${file} → ${target}`),
    );
    expect(backwards).toEqual([]);
  });

  test('only kinds/ and the expand stage know a kind by its name', () => {
    const comparing = /\bkind [!=]== (flow\.name|'(endpoint|http|sql|browser|agent|flow)')|startsWith\('(expect|not)/;
    expect(
      sources.filter((file) => !/^(kinds|manifest-schema.expand)/.test(file) && comparing.test(read(file))),
    ).toEqual([]);
  });

  test("only entry points read the process's variables and arguments", () => {
    const readers = sources.filter(
      (file) => /process\.(env|argv)/.test(read(file)) && !/^runner\/(cli|build)/.test(file),
    );
    expect(
      readers.filter((file) => !/(runner\/index|relay\/open-page|endpoint\/host|archive\/templates)\.ts$/.test(file)),
    ).toEqual([]);
  });
});

const withoutCode = (page) => read(page).replace(/^ *```.*?^ *```/gms, '');

/** The anchors that GitHub gives a page's headings. A repeated heading gets a number. */
function anchorsOf(page) {
  const slugs = [...withoutCode(page).matchAll(/^#+ (.+)$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, '')
      .replaceAll(' ', '-'),
  );
  return slugs.map((slug, index) => {
    const earlier = slugs.slice(0, index).filter((other) => other === slug).length;
    return earlier ? `${slug}-${earlier}` : slug;
  });
}

function leadsSomewhere(page, link) {
  const [path, anchor] = link.split('#');
  const target = path ? join(dirname(page), path) : page;
  return existsSync(join(root, target)) && (!anchor || anchorsOf(target).includes(anchor));
}

// The examples of plugins.md and recipes.md need other files. The package's test and the recipes' test run them.
describe.each(['README.md', 'CHANGELOG.md', ...filesIn('docs', /\.md$/)])('%s', (page) => {
  test('has valid examples', async () => {
    const examples = ['docs/plugins.md', 'docs/recipes.md'].includes(page) ? '' : read(page);
    for (const [, example] of examples.matchAll(/^```yaml\n(.*?)^```/gms)) {
      const first = example.replace(/^(#.*\n|version: 1\n)*/, '');
      if (first.startsWith('project:')) expect(await validateManifest(example)).toEqual([]);
      if (first.startsWith('- key:')) expect(await validateManifest(`project: docs\ntests:\n${example}`)).toEqual([]);
      if (first.startsWith('name:') && !/^(on|jobs):/m.test(example)) {
        const pem = '-----BEGIN CERTIFICATE-----';
        const files = Object.fromEntries((example.match(/[\w./-]+\.(pem|key)\b/g) ?? []).map((name) => [name, pem]));
        await readEnvironment(join(folderWith({ ...files, 'verdict.env.yaml': example }), 'verdict.env.yaml'), {
          variables: {},
        });
      }
    }
  });

  test('links only to files and headings that exist', () => {
    const links = [...withoutCode(page).matchAll(/\]\((?!https?:)([^)]+)\)/g)].map(([, link]) => link);
    expect(links.filter((link) => !leadsSomewhere(page, link))).toEqual([]);
  });
});
