import { type ChildProcess, spawn } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import type { Browser } from 'playwright-core';
import type { Variables } from '../../environments/environment.ts';
import { messageOf, TargetError } from '../../runner/errors/target-error.ts';
import { Cancellation } from '../../runner/process/cancellation.ts';
import { apart, killNow } from '../../runner/process/process-tree.ts';
import { registerEngines } from './engines.ts';
import { displayVariables } from './headed.ts';
import { pipeTransport } from './pipe.ts';
import { proxySwitches } from './proxy.ts';
import { switches } from './switches.ts';
import { inTime } from './time.ts';
import { browserVariables } from './variables.ts';

const START_MS = 30_000;
const EXIT_MS = 2000;

/**
 * One Chromium process. Verdict starts it and hands it to Playwright, so that it boots while Playwright loads,
 * and can be killed at any moment. Should Verdict itself be killed, Chromium exits as its pipe closes.
 */
export class Chromium {
  readonly browser: Promise<Browser>;
  /** Fires when the process has exited or is being stopped. */
  readonly ended = new Cancellation();
  /** Whether its output says that the sandbox is unavailable on this machine. */
  lacksSandbox = false;
  readonly #profile = mkdtempSync(join(tmpdir(), 'verdict-'));
  readonly #process: ChildProcess;
  readonly #exited: Promise<unknown>;
  #stopped: Promise<void> | undefined;
  #outputTail = '';

  /** With the variables of a `display`, it shows its windows there. */
  constructor(executable: string, variables: Variables, sandboxed: boolean, display?: Variables) {
    const own = [
      ...proxySwitches(variables),
      `--user-data-dir=${this.#profile}`,
      ...(sandboxed ? [] : ['--no-sandbox']),
    ];
    const common = switches.filter((name) => !display || name !== '--headless');
    const child = spawn(executable, [...common, ...own], {
      env: { ...browserVariables(variables, this.#profile), ...display },
      stdio: ['ignore', 'ignore', 'pipe', 'pipe', 'pipe'],
      // Its own process group, so that one signal reaches a wrapper script and every helper process.
      ...apart,
      windowsHide: !display,
    });
    this.#process = child;
    this.#exited = new Promise((resolve) => child.once('close', resolve));
    child.stderr?.setEncoding('utf8').on('data', (text: string) => {
      this.#outputTail = text.trim() || this.#outputTail;
      this.lacksSandbox ||= sandboxed && /sandbox|namespace|zygote/i.test(text);
    });
    child.on('error', (error: NodeJS.ErrnoException) => {
      void this.stop(error.code === 'ENOENT' ? 'there is no such file' : error.message);
    });
    child.on('exit', (code, signal) => void this.stop(`it exited with ${signal ?? `code ${code}`}`));
    this.browser = this.#connect().catch(async (error) => {
      await this.stop(messageOf(error));
      const cause = [this.ended.reason?.message, this.#outputTail].filter(Boolean).join(': ');
      throw new TargetError('outage', `the browser ${executable} could not start: ${cause}`);
    });
    this.browser.catch(() => {});
  }

  async #connect(): Promise<Browser> {
    const { stdio } = this.#process;
    const transport = pipeTransport(stdio[3] as Writable, stdio[4] as Readable);
    const { chromium, selectors } = await import('playwright-core');
    await registerEngines(selectors);
    const connected = chromium.connectOverCDP(transport, { artifactsDir: this.#profile, timeout: 0 });
    const browser = await inTime(START_MS, this.ended.race(connected));
    if (!browser) throw new Error(`it did not answer in ${START_MS} ms`);
    return browser.once('disconnected', () => void this.stop('it crashed'));
  }

  /** Kills it outright: the profile is temporary, and a hung browser would ignore a polite request. */
  stop(reason = 'it was closed'): Promise<void> {
    this.#stopped ??= this.#kill();
    this.ended.cancel(new Error(reason));
    return this.#stopped;
  }

  async #kill(): Promise<void> {
    killNow(this.#process);
    await inTime(EXIT_MS, this.#exited);
    for (const pipe of this.#process.stdio) pipe?.destroy();
    await rm(this.#profile, { recursive: true, force: true, maxRetries: 3 }).catch(() => {});
  }
}

/** Starts a run's browser, and restarts it after a crash. A failed start is retried only to turn the sandbox off. */
export class Launcher {
  readonly #launch: () => Chromium;
  readonly #launched: Chromium[] = [];
  #current: Chromium;
  #closed = false;
  /** Chromium's sandbox never works as root. For other users, the only way to know is to try. */
  #sandboxed = process.getuid?.() !== 0;

  constructor(executable: string, variables: Variables, headed = false) {
    const display = headed ? displayVariables(variables) : undefined;
    this.#launch = () => {
      const chromium = new Chromium(executable, variables, this.#sandboxed, display);
      this.#launched.push(chromium);
      return chromium;
    };
    this.#current = this.#launch();
  }

  async running(): Promise<Chromium> {
    const chromium = this.#current;
    await chromium.browser.catch((error) => {
      if (!chromium.lacksSandbox) throw error;
      this.#sandboxed = false;
    });
    if (!chromium.ended.reason) return chromium;
    if (this.#closed) throw new TargetError('outage', 'the browser was closed');
    if (this.#current === chromium) this.#current = this.#launch();
    return this.running();
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all(this.#launched.map((chromium) => chromium.stop()));
  }
}
