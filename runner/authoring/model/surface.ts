/** What there is to test, in words for a model: names and types, and never data. */
import { execFile } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import type { Environment, Target } from '../../../environments/environment.ts';
import { stepsOf, targetNameOf } from '../../../manifest-schema/steps.ts';
import type { Manifest } from '../../../manifest-schema/types.ts';
import { messageOf } from '../../errors/target-error.ts';
import { describeFlowMap, flowMapEnding } from '../explore/flow-map.ts';
import { ApiDocument } from '../openapi/document.ts';
import { describeOperations } from '../openapi/summary.ts';
import { type ReachOptions, reach } from '../reach.ts';

export interface SurfaceOptions extends ReachOptions {
  /** By default, an `openapi` or `swagger` file beside the manifest. */
  openapi?: string;
  /** By default, the flow maps beside the manifest. */
  flowMap?: string;
}

const sectionRoom = 40_000;
const lookMs = 15_000;

/** A target that cannot be looked into is a warning, and the model is told of the rest. */
export async function describeSurface(
  manifest: Manifest,
  environment: Environment,
  options: SurfaceOptions,
): Promise<string> {
  const sections: string[] = [];
  const add = (title: string, lines: string[]) => {
    let room = sectionRoom;
    const shown = lines.filter((line) => {
      room -= line.length + 1;
      return room >= 0;
    });
    if (shown.length < lines.length)
      options.onWarning?.(`the model is shown ${shown.length} of the ${lines.length} lines of "${title}"`);
    if (lines.length > 0) sections.push(`## ${title}\n${shown.join('\n')}`);
  };
  const targets = [...environment.targets.values()];
  add('Targets', [...targets.map(describeTarget), `Labels on offer: ${environment.labels.join(', ') || 'none'}`]);

  const beside = (pattern: RegExp) => filesBeside(manifest).filter((file) => pattern.test(file));
  for (const file of options.openapi ? [options.openapi] : beside(/(^|[\\/.])(openapi|swagger)\.(ya?ml|json)$/)) {
    const document = await ApiDocument.read(file).catch((error) => {
      // A file of that name may well be the tests that were written from the document.
      if (options.openapi) throw error;
    });
    if (document) add('HTTP operations', describeOperations(document));
  }
  for (const file of options.flowMap
    ? [options.flowMap]
    : filesBeside(manifest).filter((file) => file.endsWith(flowMapEnding)))
    add('Pages', describeFlowMap(file));

  for (const target of targets.filter(({ lacks }) => !lacks.anything)) {
    try {
      if (target.type === 'postgres') add(`Tables of "${target.name}"`, await tablesOf(target, environment, options));
      if (target.module) add(`Endpoints of "${target.name}"`, await exportsOf(target.module, environment));
    } catch (error) {
      options.onWarning?.(`the model is not told what "${target.name}" holds: ${messageOf(error)}`);
    }
  }
  add('Calls that other tests make', callsIn(manifest));
  return sections.join('\n\n');
}

function describeTarget({ name, type, values, unset, view, signIn, auth }: Target): string {
  const keys = [...values.keys(), ...unset.keys()].filter((key) => key !== '*').map((key) => `\${${name}.${key}}`);
  const facts = [
    `type ${type}`,
    view && `its first page is ${view}`,
    signIn && 'browser tests start signed in',
    auth && 'requests are authorized already',
    keys.length > 0 && `placeholders ${keys.join(' ')}`,
  ];
  return `- ${name}: ${facts.filter(Boolean).join('; ')}`;
}

const filesBeside = ({ files = [] }: Manifest) =>
  [...new Set(files.map((file) => dirname(file)))].filter(existsSync).flatMap((folder) =>
    readdirSync(folder)
      .sort()
      .map((name) => join(folder, name)),
  );

const columnsQuery = `
  SELECT format('%I.%I(%s)', table_schema, table_name,
                string_agg(format('%I %s', column_name, udt_name), ', ' ORDER BY ordinal_position)) AS line
  FROM information_schema.columns
  WHERE table_schema NOT IN ('pg_catalog', 'information_schema')
  GROUP BY table_schema, table_name ORDER BY table_schema, table_name`;

const tablesOf = (target: Target, environment: Environment, options: ReachOptions) =>
  reach(environment, target, options, async ({ cancellation }) => {
    const database = new (await import('../../../kinds/sql/postgres/database.ts')).ReadOnlyPool(target, environment);
    try {
      const { rows } = await cancellation.within(lookMs, (limit) =>
        limit.race(database.read(columnsQuery, [], lookMs, limit)),
      );
      return rows.map(({ line }) => `- ${line}`);
    } finally {
      await database.close();
    }
  });

const listExports = (module: string) => `
  const exports = await import(${JSON.stringify(pathToFileURL(module).href)});
  const all = { ...exports.default, ...exports };
  const names = Object.keys(all).filter((name) => name !== 'default' && typeof all[name] === 'function');
  process.stdout.write('\\nendpoints:' + JSON.stringify(names), () => process.exit());`;

/** The module is loaded in a process of its own, as for a test, and nothing in it is called. */
async function exportsOf(module: string, { variables }: Environment): Promise<string[]> {
  const args = ['--input-type=module', '--eval', listExports(module)];
  const { stdout } = await promisify(execFile)(process.execPath, args, { env: variables, timeout: lookMs }).catch(
    () => {
      throw new Error('its module did not load');
    },
  );
  const names: string[] = JSON.parse(/^endpoints:(\[.*\])/m.exec(stdout)?.[1] ?? '[]');
  return names.map((name) => `- ${name}`);
}

function callsIn({ tests }: Manifest): string[] {
  const calls = tests.flatMap(stepsOf).flatMap((step) => {
    const at = `- ${step.kind} ${targetNameOf(step)}:`;
    if (step.kind === 'http') return step.spec.path ? `${at} ${step.spec.method ?? 'GET'} ${step.spec.path}` : [];
    if (step.kind === 'endpoint') return `${at} ${step.spec.endpoint}`;
    return step.kind === 'agent' ? `${at} ${step.spec.agent}` : [];
  });
  return [...new Set(calls)];
}
