/** Adds the kinds and target types of an environment's plug-ins to the built-in ones. */
import { createRequire } from 'node:module';
import type { KindDefinition, Observation, OpenKind, Plugin, Registry, TargetDefinition } from '../kinds/definition.ts';
import { compilerFor } from '../manifest-schema/formats/compile.ts';
import { schemasOf } from '../manifest-schema/formats/schemas.ts';
import type { Finding } from '../manifest-schema/problems.ts';
import type { AnySpec } from '../manifest-schema/types.ts';
import { messageOf, TargetError, targetErrorTypes } from '../runner/errors/target-error.ts';
import { builtFile, launcher } from '../runner/files/installation.ts';
import { networkError } from '../runner/network/errors.ts';
import { isObject } from '../runner/values/values.ts';
import { checkPlugin } from './plugin-rules.ts';

/** `refusal` makes the error that is thrown for a plug-in that cannot be used. */
export async function withPlugins(
  builtIn: Registry,
  names: string[],
  folder: string,
  refusal = ({ message }: Finding) => new Error(message),
): Promise<Registry> {
  const { importModule }: typeof import('./import-module.ts') = createRequire(launcher)(builtFile('import-module.cjs'));
  const known = { ...builtIn, kinds: new Map(builtIn.kinds), targetTypes: new Map(builtIn.targetTypes) };
  for (const [index, name] of names.entries()) {
    if (names.indexOf(name) < index) continue;
    try {
      const exported = await importModule(name, folder);
      const plugin = ((exported.kinds ?? exported.targetTypes) ? exported : exported.default) as Plugin;
      checkPlugin(plugin, known);
      for (const type of plugin.targetTypes ?? []) known.targetTypes.set(type.name, type as TargetDefinition);
      for (const kind of plugin.kinds ?? []) known.kinds.set(kind.name, guarded(kind));
    } catch (error) {
      throw refusal({
        segments: ['plugins', index],
        message: `the plug-in ${name} cannot be used: ${messageOf(error)}`,
      });
    }
  }
  const schemas = schemasOf(known);
  // Unoptimised code is made in half the time, and these validators run on few values.
  const options = { validateSchema: false, meta: false, inlineRefs: false, code: { optimize: false } };
  const [manifest, environment] = [compilerFor(schemas.manifest, options), compilerFor(schemas.environment, options)];
  const validators = {
    ...builtIn.validators,
    test: manifest.getSchema('file#/definitions/test'),
    step: manifest.getSchema('file#/definitions/step'),
    environment: environment.getSchema('file'),
  } as Registry['validators'];
  return { ...known, schemas, validators };
}

/** The kind, with what it gives and throws put into the engine's terms. Nothing that it gets wrong may be a pass. */
function guarded(definition: KindDefinition): KindDefinition {
  const open: OpenKind<AnySpec> = async (run) => {
    const kind = await (await definition.load()).open(run);
    return {
      unavailable: kind.unavailable,
      explain: kind.explain?.bind(kind),
      close: async () => kind.close?.(),
      async observe(spec, context) {
        try {
          return checkedObservation(await kind.observe(spec, context), definition);
        } catch (error) {
          throw context.cancellation.reason ?? asTargetError(error, context.target.name);
        }
      },
    };
  };
  return { ...definition, subject: [...new Set([...definition.subject, 'durationMs'])], load: () => ({ open }) };
}

function checkedObservation(observation: Observation, { name }: KindDefinition): Observation {
  if (!isObject(observation?.subject))
    throw new Error(`the kind ${name} gave no subject; observe must return {subject}`);
  const { subject, fault } = observation;
  // Assertions read JSON values. A Buffer or a Map would have no fields, and so prove any absence.
  const plain = JSON.parse(JSON.stringify(subject, refuseNonJson));
  const verdict = fault?.verdict === 'failed' ? 'failed' : 'error';
  return {
    ...observation,
    subject: plain,
    fault: fault && { ...fault, verdict, message: String(fault.message ?? fault) },
  };
}

function refuseNonJson(this: Record<string, unknown>, key: string, value: unknown): unknown {
  const original = this[key];
  const isOther =
    original instanceof Map || original instanceof Set || original instanceof Promise || ArrayBuffer.isView(original);
  if (isOther)
    throw new Error(
      `"${key}" in the subject is a ${original.constructor.name}; give text, numbers, lists or plain objects`,
    );
  return value;
}

/** A plug-in need not import Verdict: an error's `type` says what it is, and one of Node's sockets is known by its fields. */
function asTargetError(error: unknown, targetName: string): unknown {
  const { type, code, syscall, errors } = Object(error);
  if (targetErrorTypes.includes(type)) return new TargetError(type, messageOf(error), code);
  const isOfSocket = /^(connect|getaddrinfo|read|write)$/.test(syscall ?? errors?.[0]?.syscall);
  return isOfSocket ? networkError(error, `the target "${targetName}"`) : error;
}
