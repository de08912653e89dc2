import { type ChildProcess, fork } from 'node:child_process';
import type { Variables } from '../../environments/environment.ts';
import { TargetError } from '../../runner/errors/target-error.ts';
import { builtFile } from '../../runner/files/installation.ts';
import type { Cancellation } from '../../runner/process/cancellation.ts';
import { apart, killNow } from '../../runner/process/process-tree.ts';
import { parseJson, stringifyJson } from '../../runner/values/json.ts';
import { limits, mebibytes } from '../../runner/values/limits.ts';
import type { StepContext } from '../kind.ts';
import type { Call, Reply } from './host.ts';

/** One process with the module loaded. It answers one call at a time, so that killing it harms no other test. */
class Host {
  readonly ready: Promise<Reply>;
  readonly exited: Promise<void>;
  isAlive = true;
  calls = 0;
  readonly #child: ChildProcess;
  #onReply?: (reply: Reply) => void;

  constructor(module: string, env: Variables) {
    const execArgv = env.VERDICT_DEBUG ? ['--enable-source-maps'] : [];
    // Discard its output: it may hold secrets, and our standard output carries the results document.
    const options = { env, execArgv, ...apart };
    this.#child = fork(builtFile('endpoint-host.cjs'), [module], {
      ...options,
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    });
    this.#child.on('message', (reply: Reply) => reply?.verdictReply && this.#onReply?.(reply));
    this.exited = new Promise((resolve) => {
      const end = (how: string) => {
        this.isAlive = false;
        const message = `the endpoint's process ${how}`;
        this.#onReply?.({ verdictReply: true, type: 'broken', durationMs: 0, message });
        resolve();
      };
      this.#child.on('exit', (code, signal) => end(signal ? `was ended by ${signal}` : `exited with code ${code}`));
      this.#child.on('error', (error) => end(`failed: ${error.message}`));
    });
    this.ready = this.ask();
  }

  ask(call?: Call): Promise<Reply> {
    return new Promise((resolve) => {
      this.#onReply = resolve;
      if (!call) return;
      this.calls++;
      this.#child.send(call);
    });
  }

  /** Stops taking calls, and kills the process after a second, so that pending work can finish. */
  retire(): void {
    this.isAlive = false;
    setTimeout(() => this.kill(), 1000).unref();
  }

  kill(): void {
    this.isAlive = false;
    killNow(this.#child);
  }
}

/** The processes of one endpoints module. Quick calls share one; more are started, one at a time, while tests wait. */
export class HostPool {
  readonly #all = new Set<Host>();
  readonly #idle: Host[] = [];
  readonly #waiting: ((host: Host) => void)[] = [];
  #starting = false;
  #growTimer?: NodeJS.Timeout;

  constructor(
    readonly module: string,
    readonly variables: Variables,
  ) {}

  /** A process for one test's calls. */
  lease() {
    let host: Host | undefined;
    let hasPendingTimers = false;
    const call = async (
      endpoint: string,
      input: unknown,
      context: Pick<StepContext, 'cancellation' | 'repeatable'>,
    ): Promise<Outcome> => {
      const { cancellation } = context;
      if (!host?.isAlive) host = await this.#take(cancellation);
      const held = host;
      const unsubscribe = cancellation.listen(() => held.kill());
      let reply = await held.ready;
      if (reply.type === 'ready')
        reply = await held.ask({ endpoint, input: input === undefined ? input : stringifyJson(input) });
      unsubscribe();
      hasPendingTimers ||= reply.hasPendingTimers === true;
      // Retry in another process: this one may have been killed by something that an earlier test left running.
      if (!held.isAlive && held.calls > 1 && context.repeatable && !cancellation.reason)
        return call(endpoint, input, context);
      return outcomeOf(reply);
    };
    const release = () => {
      if (hasPendingTimers) host?.retire();
      if (host) this.#offer(host);
    };
    return { call, release };
  }

  async close(): Promise<void> {
    clearTimeout(this.#growTimer);
    this.#waiting.length = 0;
    for (const host of this.#all) host.kill();
    await Promise.all([...this.#all].map((host) => host.exited));
  }

  #take(cancellation: Cancellation): Promise<Host> {
    return new Promise((resolve, reject) => {
      const unsubscribe = cancellation.listen((reason) => {
        this.#waiting.splice(this.#waiting.indexOf(accept) >>> 0, 1);
        reject(reason);
      });
      function accept(host: Host) {
        unsubscribe();
        resolve(host);
      }
      if (!cancellation.reason) this.#waiting.push(accept);
      this.#serve();
    });
  }

  #offer(host: Host): void {
    this.#idle.push(host);
    this.#serve();
  }

  #serve(): void {
    while (this.#waiting.length > 0 && this.#idle.length > 0) {
      const host = this.#idle.pop();
      if (host?.isAlive) this.#waiting.shift()?.(host);
    }
    clearTimeout(this.#growTimer);
    if (this.#waiting.length === 0 || this.#starting) return;
    if (this.#all.size === 0) this.#start();
    else this.#growTimer = setTimeout(() => this.#start(), 2);
  }

  #start(): void {
    this.#starting = true;
    const host = new Host(this.module, this.variables);
    this.#all.add(host);
    void host.ready.then(() => {
      this.#starting = false;
      // Hand over even a process that died while loading, so that the test reports why.
      if (host.isAlive) this.#idle.push(host);
      else this.#waiting.shift()?.(host);
      this.#serve();
    });
  }
}

const networkCodes = /^(ECONN(REFUSED|RESET)|ENOTFOUND|EAI_AGAIN|ETIMEDOUT|E(HOST|NET)UNREACH)$/;

type Outcome = { payload: unknown; durationMs: number };

function outcomeOf(reply: Reply): Outcome {
  if (reply.type === 'broken') throw new TargetError('outage', reply.message);
  if (reply.type === 'threw') {
    const code = reply.code && parseJson(reply.code);
    // A network error inside the endpoint is an outage, not a refusal that `allowError` may accept.
    const isOutage = networkCodes.test(String(code)) || reply.message === 'fetch failed';
    throw new TargetError(isOutage ? 'outage' : 'refusal', reply.message, code, reply.durationMs);
  }
  const text = reply.type === 'returned' ? reply.payload : undefined;
  if (text && text.length > limits.responseBytes)
    throw new Error(`the payload is past the limit of ${mebibytes(limits.responseBytes)}`);
  return { payload: text && parseJson(text), durationMs: reply.durationMs };
}
