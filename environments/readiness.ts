import { messageOf, TargetError } from '../runner/errors/target-error.ts';
import { withoutBrackets } from '../runner/network/address.ts';
import { dial } from '../runner/network/dial.ts';
import { networkError } from '../runner/network/errors.ts';
import { Cancellation, TimedOut } from '../runner/process/cancellation.ts';
import { formatDuration } from '../runner/values/duration.ts';
import { isHttp, isOn, urlOn } from './addresses.ts';
import { readEnvFileAgain } from './env-files.ts';
import type { Environment, Target } from './environment.ts';
import type { HttpClient } from './http/client.ts';
import type { ShellCommand } from './shell-command.ts';

const teardownMs = 60_000;

/** Asks a target once whether it is up. Gives undefined if it is, and otherwise why not. */
export function probe(
  target: Target,
  { registry, variables }: Environment,
  http: HttpClient,
  cancellation: Cancellation,
  ms = 5000,
): Promise<string | undefined> {
  const ask = async (limit: Cancellation) => {
    const { healthCheck = '' } = target;
    const own = registry.targetTypes.get(target.type)?.probe;
    if (!isHttp(healthCheck) && (own || !isHttp(target.url)))
      return void (await limit.race(Promise.resolve((own ?? probePort)(target, limit, variables))));
    const url = isHttp(healthCheck) ? new URL(healthCheck) : urlOn(target, healthCheck);
    const anonymous = target.auth?.type === 'oauth2' || target.auth?.type === 'login';
    const { status } = await http.send(
      { method: 'GET', url, target: isOn(target, url) ? target : undefined, anonymous },
      limit,
    );
    return status < 500 ? undefined : `${url.origin}${url.pathname} answers ${status}`;
  };
  return cancellation.within(ms, ask, 'the health check').catch(messageOf);
}

async function probePort({ url }: Target, limit: Cancellation): Promise<void> {
  const { host, hostname = '', port } = URL.parse(url) ?? {};
  if (!port) return;
  const socket = await dial(withoutBrackets(hostname), Number(port), limit).catch((error) => {
    throw networkError(error, `${host}`);
  });
  socket.destroy();
}

/** Brings a run's targets up, and takes down what it brought up. */
export class Readiness {
  readonly #prepared = new Map<Target, Promise<void>>();
  readonly #touched: { target: Target; commands: ShellCommand[] }[] = [];

  constructor(
    readonly environment: Environment,
    readonly http: HttpClient,
    readonly allowCommands: boolean,
    readonly cancellation: Cancellation,
  ) {}

  /** Settles once for each target. Throws a `TargetError` if the target never becomes ready. */
  prepare(target: Target): Promise<void> {
    const prepared = this.#prepared.get(target) ?? this.#bringUp(target);
    this.#prepared.set(target, prepared);
    return prepared;
  }

  /** Stops what was started and runs teardowns, the last target first. Gives a line for each teardown that failed. */
  async finish(): Promise<string[]> {
    await Promise.allSettled(this.#prepared.values());
    const failures: string[] = [];
    for (const { target, commands } of this.#touched.splice(0).reverse()) {
      await Promise.all(commands.map((command) => command.stop()));
      if (!target.teardown) continue;
      await new Cancellation()
        .within(teardownMs, (limit) => this.#runToEnd('teardown', target.teardown ?? '', limit), 'its teardown command')
        .catch((error) => failures.push(`the target "${target.name}": ${messageOf(error)}`));
    }
    return failures;
  }

  async #bringUp(target: Target): Promise<void> {
    const { setup, readyTimeoutMs = 120_000 } = target;
    const commands: ShellCommand[] = [];
    const notReady = (why: string, type: 'outage' | 'login' = 'outage') =>
      new TargetError(type, `the target "${target.name}" is not ready: ${why}`);
    const readEnvFile = async () => {
      const secrets = await readEnvFileAgain(this.environment, target).catch((error) => {
        throw notReady(messageOf(error), 'login');
      });
      for (const secret of secrets) this.http.secrets.add(secret);
    };
    if (this.allowCommands) this.#touched.push({ target, commands });
    if (this.allowCommands && setup) {
      const run = (limit: Cancellation) => this.#runToEnd('setup', setup, limit, commands);
      await this.cancellation.within(readyTimeoutMs, run, 'its setup command').catch((error) => {
        throw notReady(messageOf(error), 'login');
      });
      await readEnvFile();
    }
    const { start, healthCheck } = target;
    if (healthCheck === undefined && start === undefined) return;

    const deadline = performance.now() + readyTimeoutMs;
    const ask = (limit: Cancellation) =>
      probe(target, this.environment, this.http, limit, Math.ceil(Math.min(10_000, readyTimeoutMs)));
    let down = await ask(this.cancellation);
    if (down === undefined) return;
    if (!this.allowCommands && (start ?? setup)) throw notReady(`${down}; starting it needs --allow-commands`);
    const server = start && !this.cancellation.reason ? await this.#spawn(start) : undefined;
    if (server) commands.push(server);

    const wait = async (limit: Cancellation) => {
      void server?.ended.then((how) => {
        // A clean exit is fine if the command left a background process, or a teardown will stop what it started.
        if (how || !(server.isAlive || target.teardown)) limit.cancel(new Error(`its start command ${how ?? 'ended'}`));
      });
      for (let pause = 25; down !== undefined; pause = Math.min(pause * 1.3, 500)) {
        await limit.sleep(pause);
        const answer = await ask(limit);
        if (limit.reason) throw limit.reason;
        down = answer;
      }
    };
    await this.cancellation.within(Math.max(1, deadline - performance.now()), wait).catch((error) => {
      const why = error instanceof TimedOut ? `after ${formatDuration(readyTimeoutMs)}, ${down}` : messageOf(error);
      throw notReady(why + (server?.outputTail(this.http.secrets) ?? ''));
    });
    if (server) await readEnvFile();
  }

  async #spawn(command: string): Promise<ShellCommand> {
    return new (await import('./shell-command.ts')).ShellCommand(command, this.environment);
  }

  /** With `keep`, the command is added to it, so that its background processes are stopped when the run ends. */
  async #runToEnd(name: string, text: string, limit: Cancellation, keep?: ShellCommand[]): Promise<void> {
    const command = await this.#spawn(text);
    keep?.push(command);
    try {
      const how = await limit.race(command.ended);
      if (how) throw new Error(`its ${name} command ${how}${command.outputTail(this.http.secrets)}`);
    } finally {
      if (!keep) await (limit.reason ? command.stop() : command.release());
    }
  }
}
