import { type ChildProcess, spawn } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { secretsIn } from '../manifest-schema/in-text/secrets-in.ts';
import { apart, isRunning, killTree } from '../runner/process/process-tree.ts';
import type { Environment } from './environment.ts';
import { longestMatch, replaceSpans, type Secrets } from './secrets.ts';

/** A target's setup, start or teardown command. It has its own process group, so its children can be stopped too. */
export class ShellCommand {
  /** Undefined for a clean exit; otherwise how it ended. */
  readonly ended: Promise<string | undefined>;
  readonly #child: ChildProcess;
  #output = '';

  constructor(command: string, { directory, variables }: Environment) {
    this.#child = spawn(command, {
      shell: true,
      cwd: directory,
      env: variables,
      ...apart,
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    for (const stream of [this.#child.stdout, this.#child.stderr]) {
      stream?.setEncoding('utf8').on('data', (text) => {
        this.#output = (this.#output + text).slice(-2 * longestMatch);
      });
    }
    const closed = new Promise((resolve) => this.#child.once('close', resolve));
    this.ended = new Promise((resolve) => {
      this.#child.once('error', (error) => resolve(`could not be started (${error.message})`));
      this.#child.once('exit', async (code, signal) => {
        // Wait for the last output, but only briefly: a daemon that it started would hold the pipe open for ever.
        await Promise.race([closed, sleep(100)]);
        resolve(code === 0 ? undefined : signal ? `was ended by ${signal}` : `exited with code ${code}`);
      });
    });
  }

  /** Whether it, or anything that it put in the background, still runs. */
  get isAlive(): boolean {
    return isRunning(this.#child);
  }

  /** The last lines of its output, redacted, to append to an error message. */
  outputTail(secrets: Secrets): string {
    const redacted = replaceSpans(this.#output, secrets.spans(this.#output, secretsIn(this.#output)));
    const tail = redacted.trimEnd().slice(-2000).split(/\r?\n/).slice(-20).join('\n');
    return tail ? `; its output ended:\n${tail}` : '; it printed nothing';
  }

  /** Sends SIGTERM to the process tree, and SIGKILL after three seconds. */
  async stop(): Promise<void> {
    await killTree(this.#child, 3000);
    this.release();
  }

  /** Closes the pipes, so that processes it left running do not keep this one alive. */
  release(): void {
    this.#child.stdout?.destroy();
    this.#child.stderr?.destroy();
  }
}
