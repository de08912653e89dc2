/**
 * The command, in pieces. esbuild cuts the code into chunks at each `import()`, with every module in exactly one. Those
 * that a run of HTTP tests needs are joined again as `dist/cli.cjs`, and each of the others is a file in `dist/parts/`.
 */
import { readdirSync, rmSync } from 'node:fs';
import { basename } from 'node:path';
import { type BuildOptions, build, type Metafile, type Plugin } from 'esbuild';

const main = 'runner/cli/main.ts';
const usualEntries = [main, 'runner/cli/commands/run.ts', 'kinds/http/index.ts'];
const chunkFolder = 'dist/chunks';

/** For the first step, which writes the chunks. */
export const intoChunks: BuildOptions = {
  entryPoints: [main],
  outfile: undefined,
  outdir: chunkFolder,
  format: 'esm',
  splitting: true,
  supported: { 'dynamic-import': true },
  minifyWhitespace: false,
  sourcemap: true,
};

function usualChunks({ outputs }: Metafile): string[] {
  const chunks = new Set(
    usualEntries.map((entry) => {
      const chunk = Object.keys(outputs).find((path) => outputs[path]?.entryPoint === entry);
      if (!chunk) throw new Error(`${entry} is no longer behind an import()`);
      return chunk;
    }),
  );
  for (const chunk of chunks)
    for (const { path, kind, external } of outputs[chunk]?.imports ?? [])
      if (kind === 'import-statement' && !external) chunks.add(path);
  return [...chunks].map((path) => `./${basename(path)}`);
}

/** Such a chunk has a package's exports only as its default. They must be unwrapped, for an `import()` to find them by name. */
const commonJsChunks = ({ inputs, outputs }: Metafile) =>
  Object.entries(outputs).flatMap(([path, { entryPoint }]) =>
    entryPoint && inputs[entryPoint]?.format === 'cjs' ? basename(path) : [],
  );

/** esbuild takes a file that it does not bundle for CommonJS, and would give all of a chunk as its `default`. */
const keepingDefaults = ({ outputs }: Metafile, commonJs: string[]): Plugin => ({
  name: 'keeping-defaults',
  setup(builder) {
    builder.onResolve({ filter: /^\.\// }, ({ path, kind }) => {
      const name = basename(path);
      const hasDefault = outputs[`${chunkFolder}/${name}`]?.exports.includes('default') && !commonJs.includes(name);
      return kind === 'dynamic-import' && hasDefault ? { path, namespace: 'with-default' } : undefined;
    });
    builder.onLoad({ filter: /./, namespace: 'with-default' }, ({ path }) => ({
      contents: `export * from '${path}'; export { default } from '${path}';`,
      resolveDir: chunkFolder,
    }));
  },
});

/** Everything else is left to the `require` that the launcher gives. */
const joining = (chunks: string[]): Plugin => ({
  name: 'joining',
  setup: (builder) =>
    builder.onResolve({ filter: /./ }, ({ path, kind }) =>
      kind === 'entry-point' || chunks.includes(path) ? undefined : { path, external: true },
    ),
});

/** Lists a chunk's exports only when they are asked for. Requiring the chunk itself would list them at every start. */
const listing = ({ outputs }: Metafile): Plugin => ({
  name: 'listing',
  setup(builder) {
    builder.onResolve({ filter: /^exports:/ }, ({ path }) => ({ path: basename(path), namespace: 'exports' }));
    builder.onLoad({ filter: /./, namespace: 'exports' }, ({ path }) => {
      const getters = outputs[`${chunkFolder}/${path}`]?.exports.map((name) => `get ${name}() { return all.${name}; }`);
      return {
        contents: `import * as all from './${path}'; export const list = () => ({ __esModule: true, ${getters} });`,
        resolveDir: chunkFolder,
      };
    });
  },
});

/** The second step. Gives the files that it has written. */
export async function joinChunks(chunks: Metafile, common: BuildOptions): Promise<string[]> {
  const usual = usualChunks(chunks);
  const others = readdirSync(chunkFolder).filter((name) => name.endsWith('.js') && !usual.includes(`./${name}`));
  const commonJs = commonJsChunks(chunks);
  const defaults = keepingDefaults(chunks, commonJs);
  const options: BuildOptions = {
    ...common,
    bundle: true,
    // One function, which the launcher gets as a script's value or, for the source map to apply, as a module's export.
    banner: {
      js: '(typeof module=="object"?module:{}).exports=(function(module,require,__filename,__dirname,setV8Flag){"use strict";',
    },
    footer: { js: '})' },
    // Each file is read whole before it runs. The source map names a stack's files.
    minify: true,
    sourcemap: true,
  };
  const writeParts = (names: string[], ending = '') =>
    build({
      ...options,
      entryPoints: names.map((name) => `${chunkFolder}/${name}`),
      outdir: 'dist/parts',
      outExtension: { '.js': '.cjs' },
      footer: { js: `${ending}})` },
      plugins: [defaults, joining([])],
    });
  const loaders = usual.map((chunk) => `'${chunk}': () => require('exports:${chunk}').list()`);
  await Promise.all([
    build({
      ...options,
      stdin: { contents: `module.exports = { ${loaders} };`, resolveDir: chunkFolder },
      outfile: 'dist/cli.cjs',
      plugins: [listing(chunks), defaults, joining(usual)],
    }),
    writeParts(others.filter((name) => !commonJs.includes(name))),
    writeParts(commonJs, 'module.exports=module.exports.default'),
  ]);
  rmSync(chunkFolder, { recursive: true });
  return ['dist/cli.cjs', ...others.map((name) => `dist/parts/${basename(name, '.js')}.cjs`)];
}
