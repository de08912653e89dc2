/** A target's `setup` or `start` may write an env file, which must then be read again. */
import type { Environment, Target } from './environment.ts';
import { resolveTarget } from './resolve-target.ts';
import { Resolver } from './resolver.ts';

const sharing = ({ targets }: Environment, { envFile }: Target) =>
  envFile ? [...targets.values()].filter((other) => other.envFile?.path === envFile.path) : [];

/** The targets whose commands may write the env file that a target reads. */
export const writersOfEnvFile = (environment: Environment, target: Target): Target[] =>
  sharing(environment, target).filter(({ envFile }) => envFile?.description.setup ?? envFile?.description.start);

/** Resolves again, in place, every target that reads the same env file. Returns their secrets. */
export async function readEnvFileAgain(environment: Environment, writer: Target): Promise<string[]> {
  const resolver = new Resolver(environment.variables, environment.directory);
  for (const target of sharing(environment, writer)) {
    const { description, url } = target.envFile as NonNullable<Target['envFile']>;
    const fresh = await resolveTarget(target.name, description, environment.registry, resolver, url);
    // A description that has come from another process has lost how its numbers were spelled.
    for (const [key, entry] of target.values)
      if (!entry.secret && fresh.values.get(key)?.secret === false) fresh.values.set(key, entry);
    Object.assign(target, { auth: undefined }, fresh);
  }
  for (const secret of resolver.secrets) environment.secrets.add(secret);
  const [problem] = resolver.findings.all;
  if (problem) throw new Error(`with its env file as it is now, ${problem.message}`);
  return [...resolver.secrets];
}
