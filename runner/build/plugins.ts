import { readFileSync } from 'node:fs';
import type { Plugin } from 'esbuild';
import { unicodeEscape } from '../values/escape.ts';

const rewriting = (name: string, filter: RegExp, change: (source: string) => string): Plugin => ({
  name,
  setup: (builder) =>
    builder.onLoad({ filter }, ({ path }) => ({ contents: change(readFileSync(path, 'utf8')), loader: 'default' })),
});

/** Imports that a library makes at once but that Verdict seldom or never needs, each of which costs milliseconds. */
export const deferred: Plugin = {
  name: 'deferred',
  setup(builder) {
    builder.onResolve({ filter: /^(node:child_process|\.\/client-h2\.js)$/ }, ({ path, importer, resolveDir }) =>
      /node_modules.(commander|undici)/.test(importer)
        ? { path, namespace: 'deferred', pluginData: resolveDir }
        : undefined,
    );
    builder.onLoad({ filter: /./, namespace: 'deferred' }, ({ path, pluginData }) => ({
      contents: `const real = () => require(${JSON.stringify(path)});
        module.exports = new Proxy(() => {}, { get: (_, name) => real()[name], apply: (_, __, args) => real()(...args) });`,
      resolveDir: pluginData,
    }));
  },
};

const standIns: Record<string, string> = {
  // Wanted for a default limit, and to recognise a body that is a server's request, which Verdict never sends.
  'node:http': 'module.exports = { maxHeaderSize: 16384, IncomingMessage: class {} };',
  'node:assert': 'module.exports = (holds, message) => { if (!holds) require("node:assert")(holds, message); };',
};

/** undici's client loads two of Node's modules for next to nothing. See docs/performance.md. */
export const undiciImports: Plugin = {
  name: 'undici-imports',
  setup(builder) {
    builder.onResolve({ filter: /^node:(http|assert)$/ }, ({ path, importer }) =>
      /node_modules.undici.lib.(core.(util|request|connect)|dispatcher.client(-h1)?)\.js$/.test(importer)
        ? { path, namespace: 'stand-in' }
        : undefined,
    );
    builder.onLoad({ filter: /./, namespace: 'stand-in' }, ({ path }) => ({ contents: standIns[path] }));
  },
};

/** Node 20 has no `navigator`, so pg would load all of fetch to find its platform. See docs/performance.md. */
export const pgPlatform = rewriting(
  'pg-platform',
  /node_modules.pg.lib.stream\.js$/,
  (source) => `const navigator = { userAgent: 'Node.js' };${source}`,
);

/**
 * js-yaml starts each parse's state with a spread, and V8 then gives each its own hidden class. After a few texts,
 * that slows the parser. See docs/performance.md.
 */
export const yamlState = rewriting('yaml-state', /node_modules.js-yaml.dist.js-yaml\.mjs$/, (source) =>
  source.replace(/const state = \{(?=\s+\.\.\.DEFAULT_)/g, '$& isState: true,'),
);

/** undici ends the connection at a `100 Continue`, and has no option for that. RFC 9110 has a client read past it. */
export const interimResponses = rewriting(
  'interim-responses',
  /node_modules.undici.lib.dispatcher.client-h1\.js$/,
  (source) => {
    const parts = source.split('if (statusCode === 100)');
    if (parts.length !== 2)
      throw new Error('undici has changed how it treats 100 Continue; see if this is still needed');
    return parts.join('if (false)');
  },
);

/** esbuild escapes strings, but leaves patterns and raw templates as written. */
export const toAscii = (source: string) => source.replace(/[\u0080-\uffff]/g, unicodeEscape);

/** Escaping Verdict's own files only after bundling would move their code away from where the source map has it. */
export const asciiSources = rewriting('ascii-sources', /\.ts$/, toAscii);
