import type { Plugin, Registry } from '../kinds/definition.ts';
import { compilerFor } from '../manifest-schema/formats/compile.ts';
import { schemasOf } from '../manifest-schema/formats/schemas.ts';
import type { Finding } from '../manifest-schema/problems.ts';
import { messageOf } from '../runner/errors/target-error.ts';
import { loadBuilt } from '../runner/files/installation.ts';
import { guardedKind, guardedTargetType } from './plugin-guards.ts';
import { checkPlugin } from './plugin-rules.ts';

/** `refusal` makes the error that is thrown for a plug-in that cannot be used. */
export async function withPlugins(
  builtIn: Registry,
  names: string[],
  folder: string,
  refusal = ({ message }: Finding) => new Error(message),
): Promise<Registry> {
  const { importModule } = loadBuilt<typeof import('./import-module.ts')>('import-module');
  const known = { ...builtIn, kinds: new Map(builtIn.kinds), targetTypes: new Map(builtIn.targetTypes) };
  for (const [index, name] of names.entries()) {
    if (names.indexOf(name) < index) continue;
    try {
      const exported = await importModule(name, folder);
      const plugin = ((exported.kinds ?? exported.targetTypes) ? exported : exported.default) as Plugin;
      checkPlugin(plugin, known);
      for (const type of plugin.targetTypes ?? []) known.targetTypes.set(type.name, guardedTargetType(type));
      for (const kind of plugin.kinds ?? []) known.kinds.set(kind.name, guardedKind(kind));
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
  return { ...known, schemas: () => schemas, validators };
}
