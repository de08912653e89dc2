import { existsSync } from 'node:fs';
import { Cancellation } from '../runner/process/cancellation.ts';
import type { Environment, Target } from './environment.ts';
import { HttpClient } from './http/client.ts';
import { probe } from './readiness.ts';
import type { Secrets } from './secrets.ts';

export interface TargetState {
  name: string;
  type: string;
  state: 'ready' | 'needs-command' | 'needs-approval' | 'missing-url' | 'unresolved';
  detail: string;
}

/** How a run would find each target. It asks each whether it is up, and runs no command. */
export async function targetStates(
  environment: Environment,
  secrets: Secrets,
  allowCommands: boolean,
): Promise<TargetState[]> {
  const http = new HttpClient(environment, secrets);
  const stateOf = async (target: Target): Promise<[TargetState['state'], string]> => {
    const { lacks, module, url, start, setup } = target;
    if (lacks.anything) return [url === '' && !module ? 'missing-url' : 'unresolved', lacks.anything.reason];
    if (module && !existsSync(module)) return ['unresolved', `${module} does not exist`];
    const down = await probe(target, environment, http, new Cancellation(), 3000);
    const command = start ?? setup;
    if (down && command) {
      return allowCommands
        ? ['needs-command', `a run will start it with: ${command}`]
        : ['needs-approval', `it is down, and needs --allow-commands for its command: ${command}`];
    }
    const wanting = down ?? (lacks.credentials ?? lacks.signIn)?.reason;
    return wanting ? ['unresolved', wanting] : ['ready', module ?? url];
  };
  const states = [...environment.targets.values()].map(async (target) => {
    const [state, detail] = await stateOf(target);
    return { name: target.name, type: target.type, state, detail };
  });
  return Promise.all(states).finally(() => http.close());
}
