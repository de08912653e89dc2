import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { type BuildOptions, build, type Plugin } from 'esbuild';
import { dependencies } from '../../package.json';
import { compileFormats } from './compile-formats.ts';
import { warmCache } from './warm-cache.ts';

const bundled = new Set<string>();

async function bundle(options: BuildOptions) {
  const result = await build({
    bundle: true,
    metafile: true,
    minify: true,
    legalComments: 'none',
    logLevel: 'warning',
    ...options,
  });
  for (const input of Object.keys(result.metafile?.inputs ?? {})) {
    const folder = /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0];
    if (folder) bundled.add(folder);
  }
  return result;
}

/** `import text from './page.tsx?inline'` gives that file, bundled for a browser, as a string. */
const inline: Plugin = {
  name: 'inline',
  setup(builder) {
    builder.onResolve({ filter: /\?inline$/ }, ({ path, resolveDir }) => ({
      path: resolve(resolveDir, path.replace('?inline', '')),
      namespace: 'inline',
    }));
    builder.onLoad({ filter: /./, namespace: 'inline' }, async ({ path }) => {
      const { outputFiles } = await bundle({ entryPoints: [path], write: false, target: 'es2022' });
      return { contents: outputFiles?.[0]?.text, loader: 'text' };
    });
  },
};

/** Imports that a library makes at once but that Verdict seldom or never needs, each of which costs milliseconds. */
const deferred: Plugin = {
  name: 'deferred',
  setup(builder) {
    builder.onResolve({ filter: /^(node:child_process|\.\/client-h2\.js)$/ }, ({ path, importer, resolveDir }) =>
      /node_modules.(commander|undici)/.test(importer)
        ? { path, namespace: 'deferred', pluginData: resolveDir }
        : undefined,
    );
    // Unless it is told the platform, pg loads all of Node's fetch to find out.
    builder.onLoad({ filter: /node_modules.pg.lib.stream\.js$/ }, ({ path }) => ({
      contents: `const navigator = { userAgent: 'Node.js' };\n${readFileSync(path, 'utf8')}`,
    }));
    builder.onLoad({ filter: /./, namespace: 'deferred' }, ({ path, pluginData }) => ({
      contents: `const real = () => require(${JSON.stringify(path)});
        module.exports = new Proxy(() => {}, { get: (_, name) => real()[name], apply: (_, __, args) => real()(...args) });`,
      resolveDir: pluginData,
    }));
  },
};

/** undici ends the connection at a `100 Continue`, and has no option for that. RFC 9110 has a client read past it. */
const interimResponses: Plugin = {
  name: 'interim-responses',
  setup(builder) {
    builder.onLoad({ filter: /node_modules.undici.lib.dispatcher.client-h1\.js$/ }, ({ path }) => {
      const parts = readFileSync(path, 'utf8').split('if (statusCode === 100)');
      if (parts.length !== 2)
        throw new Error('undici has changed how it treats 100 Continue; see if this is still needed');
      return { contents: parts.join('if (false)') };
    });
  },
};

const forNode = (entry: string, name: string, options: BuildOptions = {}) =>
  bundle({
    entryPoints: [entry],
    outfile: `dist/${name}.cjs`,
    platform: 'node',
    target: 'node20.20',
    format: 'cjs',
    external: [...Object.keys(dependencies), 'pg-native'],
    plugins: [inline, deferred, interimResponses],
    // The sniffer needs only the names of charsets, and not their tables.
    alias: { '@exodus/bytes/encoding.js': '@exodus/bytes/encoding-lite.js' },
    // Names are kept, for a readable stack in a bug report.
    minify: false,
    minifyWhitespace: true,
    lineLimit: 500,
    supported: { 'dynamic-import': false },
    ...options,
    define: { 'import.meta.dirname': '__dirname', ...options.define },
  });

/** The licences of the packages that the bundles hold. */
function writeNotices(): void {
  const notices = [...bundled].sort().map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
    const file = readdirSync(folder).find((candidate) => /^licen[cs]e/i.test(candidate));
    return `${name} ${version} (${license})\n\n${file ? readFileSync(join(folder, file), 'utf8') : ''}`;
  });
  writeFileSync('dist/THIRD-PARTY-NOTICES.txt', notices.join(`\n${'-'.repeat(80)}\n\n`));
}

rmSync('dist', { recursive: true, force: true });
compileFormats();
await Promise.all([
  // The launcher calls this bundle as a function, having compiled it through a code cache.
  forNode('runner/cli/main.ts', 'cli', {
    banner: { js: '(function(require,__filename,__dirname,setV8Flag){' },
    footer: { js: '})' },
  }),
  forNode('runner/index.ts', 'index'),
  forNode('kinds/endpoint/host.ts', 'endpoint-host', { supported: { 'dynamic-import': true } }),
  forNode('environments/import-module.ts', 'import-module', { supported: { 'dynamic-import': true } }),
]);
// All ASCII, so that the launcher can read it without decoding. esbuild leaves patterns and raw templates as written.
const cli = readFileSync('dist/cli.cjs', 'utf8').replace(
  /[\u0080-\uffff]/g,
  (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
);
writeFileSync('dist/cli.cjs', cli);
const hash = createHash('sha256').update(cli).digest('hex').slice(0, 12);
await forNode('runner/cli/start/launch.ts', 'launch', { define: { BUNDLE_HASH: JSON.stringify(hash) } });
writeNotices();

// Type errors are for `npm run typecheck` to report.
const declarations = [
  '--declaration',
  '--emitDeclarationOnly',
  '--noEmit',
  'false',
  '--noCheck',
  '--rootDir',
  '.',
  '--outDir',
  'dist/types',
];
const tsc = spawnSync(process.execPath, ['node_modules/typescript/bin/tsc', ...declarations], { stdio: 'inherit' });
if (tsc.status !== 0) process.exit(1);
for (const folder of ['fixtures', 'runner/build']) rmSync(join('dist/types', folder), { recursive: true, force: true });
await warmCache();
