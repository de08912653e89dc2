import type { Environment, Target } from '../../environments/environment.ts';
import { HttpClient } from '../../environments/http/client.ts';
import { Readiness } from '../../environments/readiness.ts';
import type { RunContext } from '../../kinds/kind.ts';
import { InvalidInput } from '../../manifest-schema/problems.ts';
import type { RunOptions } from '../engine/run.ts';
import { lackOfTarget } from '../engine/skips.ts';
import { messageOf } from '../errors/target-error.ts';
import { Cancellation } from '../process/cancellation.ts';
import { secretsOf } from './safety/portability.ts';

export type ReachOptions = Pick<RunOptions, 'signal' | 'allowCommands' | 'onWarning'> &
  Partial<Pick<RunContext, 'routines'>>;

/** A target that can be used now. Throws `InvalidInput`. */
export function usableTarget<Type extends Target['type']>(environment: Environment, name: string, type: Type) {
  const target = environment.targets.get(name);
  if (!target) throw new InvalidInput(lackOfTarget(name, environment).reason);
  if (target.type !== type) throw new InvalidInput(`the target "${name}" is of type ${target.type}, not ${type}`);
  const lack = target.lacks.anything ?? target.lacks.credentials;
  if (lack) throw new InvalidInput(lack.reason);
  return target as Extract<Target, { type: Type }>;
}

/** Works with a target outside a run: it is brought up and taken down as in one, and no error holds a secret. */
export async function reach<T>(
  environment: Environment,
  target: Target,
  { signal, allowCommands = false, onWarning, routines = new Map() }: ReachOptions,
  work: (run: RunContext) => Promise<T>,
): Promise<T> {
  const secrets = secretsOf(environment);
  const http = new HttpClient(environment, secrets);
  const cancellation = new Cancellation();
  const readiness = new Readiness(environment, http, allowCommands, cancellation);
  const onAbort = () => cancellation.cancel(new Error('it was interrupted'));
  signal?.addEventListener('abort', onAbort);
  if (signal?.aborted) onAbort();
  try {
    await readiness.prepare(target);
    return await work({ environment, routines, http, secrets, cancellation });
  } catch (error) {
    throw new Error(secrets.redact(messageOf(error)).slice(0, 2000));
  } finally {
    signal?.removeEventListener('abort', onAbort);
    await http.close();
    for (const failure of await readiness.finish()) onWarning?.(secrets.redact(failure));
  }
}
