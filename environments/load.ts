import { dirname, resolve } from 'node:path';
import type { Registry } from '../kinds/definition.ts';
import { conform } from '../manifest-schema/conform.ts';
import { type Finding, InvalidInput, problemOf } from '../manifest-schema/problems.ts';
import { maskLine } from '../manifest-schema/source/mask-line.ts';
import { type Parsed, readText, Source } from '../manifest-schema/source/source.ts';
import type { EnvironmentFile } from '../manifest-schema/types.ts';
import { fieldsOf } from '../runner/values/values.ts';
import type { Environment, Target, Variables } from './environment.ts';
import { proxyVariables } from './http/proxy.ts';
import { isPluginPath } from './plugin-path.ts';
import { readAlerts } from './read-alerts.ts';
import { readWatchdog } from './read-watchdog.ts';
import { resolveTarget } from './resolve-target.ts';
import { Resolver } from './resolver.ts';
import { Secrets } from './secrets.ts';
import { hideInStrayOutput } from './stray-output.ts';

export interface EnvironmentOptions {
  /** What `${env.NAME}` reads. */
  variables: Variables;
  /** URLs that replace those of the description. A target that it lacks is added, with the given type. */
  urls?: { name: string; url: string; type: string }[];
}

/** A description as it is written, with its plug-ins loaded, and how it departs from the format. */
export interface Description {
  value: unknown;
  findings: Finding[];
  registry: Registry;
  directory: string;
  source?: Source;
}

/** Reads a description from a file or from data. Throws `InvalidInput` if it does not parse, or a plug-in does not load. */
export async function readDescription(from: string | EnvironmentFile, builtIn: Registry): Promise<Description> {
  const source = typeof from === 'string' ? new Source(from, readText(from), maskLine) : undefined;
  const { value, hasRawScalars }: Parsed = source ? await source.parse() : { value: from, hasRawScalars: false };
  const directory = resolve(source ? dirname(source.file) : '.');
  const conformed = (registry: Registry) => {
    const root = () => registry.schemas().environment;
    const format = { validate: registry.validators.environment, root, name: 'an environment description' };
    return { ...conform(value, format, hasRawScalars), registry, directory, source };
  };
  const plain = conformed(builtIn);
  const { plugins = [] } = withoutMalformed(plain.value, plain.findings);
  if (plugins.length === 0) return plain;
  const { withPlugins } = await import('./plugins.ts');
  return conformed(await withPlugins(builtIn, plugins, directory, (finding) => invalid([finding], source)));
}

/** Reads a description's variables and files. Throws `InvalidInput` with every problem. */
export async function resolveEnvironment(description: Description, options: EnvironmentOptions): Promise<Environment> {
  const { source, value, findings, registry, directory } = description;
  const resolver = new Resolver(options.variables, directory);
  const environment = await resolveAll(withoutMalformed(value, findings), registry, resolver, options);
  const all = [...findings, ...resolver.findings.all];
  if (all.length > 0) throw invalid(all, source);
  if (environment.plugins.length > 0) hideInStrayOutput(environment.secrets);
  return {
    ...environment,
    source,
    file: source?.file,
    files: source ? [source.file, ...resolver.files] : resolver.files,
  };
}

const invalid = (findings: Finding[], source?: Source) =>
  new InvalidInput(
    findings.map((found) => source?.problem(found) ?? problemOf(found)).sort((a, b) => (a.line ?? 0) - (b.line ?? 0)),
  );

/** The secrets that a description gives with no variable set, whatever else is wrong with it. */
export const literalSecretsOf = async (file: EnvironmentFile, registry: Registry) => [
  ...(await resolveAll(file, registry, new Resolver({}, '.'), { variables: {} })).secrets,
];

/** The well-formed parts of a description, so that their problems are found in the same pass. */
function withoutMalformed(value: unknown, findings: Finding[]): EnvironmentFile {
  const keep = (fields: unknown, isBroken: (key: string) => boolean) =>
    Object.fromEntries(Object.entries(fieldsOf(fields)).filter(([key]) => !isBroken(key)));
  const file = keep(value, (key) => key !== 'targets' && findings.some(({ segments }) => segments[0] === key));
  const targets = keep(file.targets, (name) =>
    findings.some(({ segments }) => segments[0] === 'targets' && segments[1] === name),
  );
  return { name: 'unnamed', ...file, targets } as EnvironmentFile;
}

async function resolveAll(
  file: EnvironmentFile,
  registry: Registry,
  resolver: Resolver,
  { variables, urls = [] }: EnvironmentOptions,
) {
  const targets = new Map<string, Target>();
  const descriptions = new Map(Object.entries(file.targets ?? {}));
  for (const { name, type } of urls) if (!descriptions.has(name)) descriptions.set(name, { type, url: '' });
  const moved: string[] = [];
  for (const [name, description] of descriptions) {
    const url = urls.findLast((given) => given.name === name)?.url;
    const target = await resolveTarget(name, description, registry, resolver, url);
    targets.set(name, target);
    if (url === undefined || !Object.hasOwn(file.targets ?? {}, name)) continue;
    const declared = await resolveTarget(name, description, registry, new Resolver(variables, resolver.directory));
    if (declared.url !== target.url) moved.push(name);
  }

  const name = resolver.fill(file.name, ['name']);
  if (!name.value) resolver.report(['name'], `the environment has no name: ${name.unset?.reason ?? 'it is empty'}`);
  const labels = (file.labels ?? []).flatMap((label, index) => resolver.fill(label, ['labels', index]).value || []);

  const alerts = await readAlerts(file, registry.channels, resolver);
  const { plugins = [] } = file;
  for (const plugin of plugins) if (isPluginPath(plugin)) resolver.files.push(resolve(resolver.directory, plugin));

  // Verdict itself uses these, and a target's commands or an endpoint may print them.
  for (const variable of proxyVariables) resolver.keepSecretsOfUrl(variables[variable]);
  for (const variable of ['PGPASSWORD', 'VERDICT_TOKEN']) resolver.keepSecret(variables[variable]);

  const { directory } = resolver;
  return {
    name: name.value ?? '',
    labels,
    optional: file.optional ?? [],
    targets,
    moved,
    alerts,
    registry,
    plugins,
    watchdog: readWatchdog(file, resolver),
    directory,
    variables,
    secrets: new Secrets(resolver.secrets),
  };
}
