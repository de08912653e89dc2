import { existsSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Environment, Target } from '../../../environments/environment.ts';
import type { Reach } from '../../../kinds/definition.ts';
import type { Manifest } from '../../../manifest-schema/types.ts';
import { messageOf } from '../../errors/target-error.ts';
import { describeFlowMap, flowMapEnding, pathsInFlowMap } from '../explore/flow-map.ts';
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
  add('Targets', [
    ...targets.map((target) => describeTarget(target, environment)),
    `Labels on offer: ${environment.labels.join(', ') || 'none'}`,
  ]);

  const beside = (pattern: RegExp) => filesBeside(manifest).filter((file) => pattern.test(file));
  for (const file of options.openapi ? [options.openapi] : beside(/(^|[\\/.])(openapi|swagger)\.(ya?ml|json)$/)) {
    const document = await ApiDocument.read(file).catch((error) => {
      // Ignore a guessed file that does not parse: it may be the manifest that was generated from the document.
      if (options.openapi) throw error;
    });
    if (document) add('HTTP operations', describeOperations(document));
  }
  for (const file of flowMapsOf(manifest, options)) add('Pages', describeFlowMap(file));

  for (const target of targets.filter(({ lacks }) => !lacks.anything)) {
    try {
      const reachIt = ((work) => reach(environment, target, options, work)) satisfies Reach;
      const contents = await environment.registry.targetTypes
        .get(target.type)
        ?.contents?.(target, environment.variables, reachIt);
      if (contents)
        add(
          `${contents.title} of "${target.name}"`,
          contents.lines.map((line) => `- ${line}`),
        );
    } catch (error) {
      options.onWarning?.(`the model is not told what "${target.name}" holds: ${messageOf(error)}`);
    }
  }
  add('Calls that other tests make', callsIn(manifest));
  return sections.join('\n\n');
}

const flowMapsOf = (manifest: Manifest, { flowMap }: SurfaceOptions) =>
  flowMap ? [flowMap] : filesBeside(manifest).filter((file) => file.endsWith(flowMapEnding));

/** The paths of the pages that the model is told of. */
export const mappedPaths = (manifest: Manifest, options: SurfaceOptions) =>
  flowMapsOf(manifest, options).flatMap(pathsInFlowMap);

function describeTarget(target: Target, { registry }: Environment): string {
  const { name, type, values, unset, auth } = target;
  const keys = [...values.keys(), ...unset.keys()].filter((key) => key !== '*').map((key) => `\${${name}.${key}}`);
  const facts = [
    `type ${type}`,
    ...(registry.targetTypes.get(type)?.facts?.(target) ?? []),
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

function callsIn({ tests }: Manifest): string[] {
  const calls = tests
    .flatMap(({ steps }) => steps)
    .flatMap(({ kind, target, definition, spec }) => {
      const call = definition.authoring?.summary?.(spec);
      return call ? `- ${kind} ${target}: ${call}` : [];
    });
  return [...new Set(calls)];
}
