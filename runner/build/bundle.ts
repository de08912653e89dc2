import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { type BuildOptions, build, type Metafile, type Plugin } from 'esbuild';
import { dependencies } from '../../package.json';
import { asciiSources, deferred, interimResponses, pgPlatform, toAscii, undiciImports, yamlState } from './plugins.ts';
import { intoChunks, joinChunks } from './split.ts';

const metafiles: Metafile[] = [];

async function bundle(options: BuildOptions) {
  const result = await build({
    bundle: true,
    metafile: true,
    legalComments: 'none',
    logLevel: 'warning',
    // A linked node_modules must not put its real path into the bundles.
    preserveSymlinks: true,
    ...options,
  });
  if (result.metafile) metafiles.push(result.metafile);
  return result;
}

/** `import text from './page.tsx?inline'` gives that file, bundled for a browser, as a string. */
const inline: Plugin = {
  name: 'inline',
  setup(builder) {
    builder.onResolve({ filter: /\?inline$/ }, ({ path, resolveDir }) => ({
      path: relative('.', resolve(resolveDir, path.replace('?inline', ''))),
      namespace: 'inline',
    }));
    builder.onLoad({ filter: /./, namespace: 'inline' }, async ({ path }) => {
      const { outputFiles } = await bundle({ entryPoints: [path], write: false, minify: true, target: 'es2022' });
      return { contents: outputFiles?.[0]?.text, loader: 'text' };
    });
  },
};

const nodeOutput: BuildOptions = {
  platform: 'node',
  target: 'node20.20',
  format: 'cjs',
  // Names are kept, for a readable stack from a bundle that has no source map.
  minifyWhitespace: true,
  lineLimit: 500,
  sourcesContent: false,
  supported: { 'dynamic-import': false },
};

const forNode = (entry: string, name: string, options: BuildOptions = {}) =>
  bundle({
    entryPoints: [entry],
    outfile: `dist/${name}.cjs`,
    external: [...Object.keys(dependencies), 'pg-native'],
    alias: {
      // The sniffer needs only the names of charsets, and not their tables.
      '@exodus/bytes/encoding.js': '@exodus/bytes/encoding-lite.js',
      // Its main file has parts of other packages inside it, of versions that the SBOM could not name.
      'openapi-sampler': 'openapi-sampler/src/openapi-sampler.js',
    },
    ...nodeOutput,
    ...options,
    plugins: [inline, deferred, undiciImports, pgPlatform, yamlState, interimResponses, ...(options.plugins ?? [])],
    define: { 'import.meta.dirname': '__dirname', ...options.define },
  });

async function writeCommand(): Promise<void> {
  const { metafile } = await forNode('runner/cli/main.ts', 'cli', { ...intoChunks, plugins: [asciiSources] });
  const hash = createHash('sha256');
  for (const file of await joinChunks(metafile as Metafile, nodeOutput)) {
    // All ASCII, so that the launcher can read it without decoding.
    const code = toAscii(readFileSync(file, 'utf8'));
    writeFileSync(file, code);
    hash.update(code);
  }
  const define = { BUNDLE_HASH: JSON.stringify(hash.digest('hex').slice(0, 12)) };
  await forNode('runner/cli/start/launch.ts', 'launch', { define });
}

/** Writes the command, its launcher, the library and the bundles that they load, and tells what went into them. */
export async function writeBundles(): Promise<Metafile[]> {
  await Promise.all([
    writeCommand(),
    forNode('runner/index.ts', 'index'),
    forNode('manifest-schema/filters/markup.ts', 'markup'),
    forNode('kinds/sql/mysql/library.ts', 'mysql'),
    forNode('kinds/endpoint/host.ts', 'endpoint-host', { supported: { 'dynamic-import': true }, sourcemap: true }),
    forNode('environments/import-module.ts', 'import-module', {
      supported: { 'dynamic-import': true },
      sourcemap: true,
    }),
  ]);
  return metafiles;
}
