import { dirname, resolve } from 'node:path';
import * as compiled from '../manifest-schema/compiled/environment.js';
import { conform } from '../manifest-schema/conform.ts';
import { type Finding, InvalidInput, pathText } from '../manifest-schema/problems.ts';
import { maskLine } from '../manifest-schema/source/mask-line.ts';
import { type Parsed, readText, Source } from '../manifest-schema/source/source.ts';
import type { EnvironmentFile } from '../manifest-schema/types.ts';
import { durationHint, parseDuration } from '../runner/values/duration.ts';
import { isObject } from '../runner/values/values.ts';
import type { Environment, Target, TargetType, Variables } from './environment.ts';
import { proxyVariables } from './http/proxy.ts';
import { resolveTarget } from './resolve-target.ts';
import { Resolver } from './resolver.ts';

export interface EnvironmentOptions {
  /** What `${env.NAME}` reads. */
  variables: Variables;
  /** URLs that replace those of the description. A target that it lacks is added, with the given type. */
  urls?: { name: string; url: string; type: TargetType }[];
}

/** Reads an environment description from a file, or from data. Throws `InvalidInput` with every problem. */
export async function readEnvironment(
  from: string | EnvironmentFile,
  options: EnvironmentOptions,
): Promise<Environment> {
  const { source, value, findings } = await readDescription(from);
  const resolver = new Resolver(options.variables, resolve(source ? dirname(source.file) : '.'));
  const environment = await resolveAll(withoutMalformed(value, findings), resolver, options);
  const all = [...findings, ...resolver.findings];
  if (all.length === 0)
    return { ...environment, file: source?.file, files: source ? [source.file, ...resolver.files] : resolver.files };
  throw new InvalidInput(
    all
      .map((found) => ({ ...found, message: found.message.replace(/^this entry/, 'an environment description') }))
      .map(
        (found) =>
          source?.problem(found) ?? { path: pathText(found.segments), message: found.message, line: undefined },
      )
      .sort((a, b) => (a.line ?? 0) - (b.line ?? 0)),
  );
}

/** A description as it is written, and how it departs from the format. */
export async function readDescription(from: string | EnvironmentFile) {
  const source = typeof from === 'string' ? new Source(from, readText(from), maskLine) : undefined;
  const parsed: Parsed = source ? await source.parse() : { value: from, hasRawScalars: false };
  const format = { validate: compiled.file, shape: compiled.shape, root: compiled.shape };
  return { source, ...conform(parsed.value, format, parsed.hasRawScalars) };
}

/** The secrets that a description gives with no variable set, whatever else is wrong with it. */
export const literalSecretsOf = async (file: EnvironmentFile) =>
  (await resolveAll(file, new Resolver({}, '.'), { variables: {} })).secrets;

/** The well-formed parts of a description, so that their problems are found in the same pass. */
function withoutMalformed(value: unknown, findings: Finding[]): EnvironmentFile {
  const keep = (fields: unknown, isBroken: (key: string) => boolean) =>
    Object.fromEntries(Object.entries(isObject(fields) ? fields : {}).filter(([key]) => !isBroken(key)));
  const file = keep(value, (key) => key !== 'targets' && findings.some(({ segments }) => segments[0] === key));
  const targets = keep(file.targets, (name) =>
    findings.some(({ segments }) => segments[0] === 'targets' && segments[1] === name),
  );
  return { name: 'unnamed', ...file, targets } as EnvironmentFile;
}

async function resolveAll(file: EnvironmentFile, resolver: Resolver, { variables, urls = [] }: EnvironmentOptions) {
  const targets = new Map<string, Target>();
  const descriptions = new Map(Object.entries(file.targets ?? {}));
  for (const { name, type } of urls) if (!descriptions.has(name)) descriptions.set(name, { type, url: '' });
  const moved: string[] = [];
  for (const [name, description] of descriptions) {
    const url = urls.findLast((given) => given.name === name)?.url;
    const target = await resolveTarget(name, description, resolver, url);
    targets.set(name, target);
    if (url === undefined || !Object.hasOwn(file.targets ?? {}, name)) continue;
    const declared = await resolveTarget(name, description, new Resolver(variables, resolver.directory));
    if (declared.url !== target.url) moved.push(name);
  }

  const name = resolver.fill(file.name, ['name']);
  if (!name.value) resolver.report(['name'], `the environment has no name: ${name.unset?.reason ?? 'it is empty'}`);
  const labels = (file.labels ?? []).flatMap((label, index) => resolver.fill(label, ['labels', index]).value || []);

  const link = (field: 'slackWebhook' | 'statusUrl') => {
    const url = resolver.fill(file.alerts?.[field], ['alerts', field]).value?.trim() || undefined;
    if (url && !(/^https?:\/\//i.test(url) && URL.canParse(url))) {
      resolver.report(['alerts', field], `"${field}" must start with a scheme: http:// or https://`);
    }
    return url;
  };
  const alerts: Environment['alerts'] = { slackWebhook: link('slackWebhook'), statusUrl: link('statusUrl') };
  const { unset } = new Resolver(variables, '.').fill(file.alerts?.slackWebhook, []);
  if (unset) alerts.off = `nobody will be alerted, as the Slack webhook has no value: ${unset.reason}`;
  resolver.keepSecret(alerts.slackWebhook?.replace(/^https?:\/\/[^/]*(?=\/.{8})/i, ''));

  const period = (field: 'every' | 'afterStartup' | 'afterDeploy', otherwise: string) => {
    const ms = parseDuration(resolver.fill(file.watchdog?.[field], ['watchdog', field]).value ?? otherwise);
    if (ms === undefined) resolver.report(['watchdog', field], `"${field}" is not a duration; ${durationHint}`);
    if (ms === 0 && field === 'every') resolver.report(['watchdog', field], '"every" must be longer than nothing');
    return ms ?? 0;
  };
  const watchdog = {
    enabled: file.watchdog?.enabled ?? true,
    everyMs: period('every', '15m'),
    afterStartupMs: period('afterStartup', '2m'),
    afterDeployMs: period('afterDeploy', '4m'),
    agents: file.watchdog?.agents ?? false,
  };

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
    watchdog,
    directory,
    variables,
    secrets: [...resolver.secrets],
  };
}
