/**
 * A server may close an idle connection just as a request sets out, and nobody can tell whether the request arrived.
 * One that must not be sent twice would then fail through no fault of the application. So it reuses a connection only
 * where the server has been seen to leave one open for well over the time that this one has been idle.
 */
import type { Socket } from 'node:net';

export interface KeptConnection {
  socket?: Socket;
  /** When its last request set out. The server cannot have found it idle since before then. */
  sentAt: number;
  /** The status of its last response. */
  status: number;
  close(): void;
}

/** Some servers close all idle connections at intervals, so a connection that lasts a short while proves nothing. */
const shortestTrialMs = 110;
const longestTrialMs = 1000;
const trialStepMs = 10;
const marginMs = 20;
/** Several are watched, because some servers close after a time that varies. */
const mostWatched = 8;

/** What is known of how long one server leaves an idle connection open. */
export class IdleLimit {
  #provenMs = 0;
  #closesEarly = false;
  readonly #watched = new Map<KeptConnection, number>();
  #trial?: NodeJS.Timeout;
  readonly #waiting: (() => void)[] = [];

  /** Set while the first trial is under way. A write waits for it, or each write would open another connection. */
  get awaited(): Promise<void> | undefined {
    return this.#isUndecided ? new Promise((resolve) => this.#waiting.push(resolve)) : undefined;
  }

  get #isUndecided(): boolean {
    return this.#watched.size >= 2 && this.#provenMs < shortestTrialMs && !this.#closesEarly;
  }

  /** A server that refuses a request often hangs up after it, without saying so. */
  allows({ socket, sentAt, status }: KeptConnection): boolean {
    const neededMs = Math.max(shortestTrialMs, 1.5 * (performance.now() - sentAt) + marginMs);
    return !this.#closesEarly && neededMs <= this.#provenMs && status < 400 && isOpen(socket);
  }

  /** The server closed a connection, and had not said that it would. */
  closed({ sentAt }: KeptConnection): void {
    if (performance.now() - sentAt < longestTrialMs) this.#closesEarly = true;
  }

  /** Takes an idle connection that will not be used again, and closes it once it has shown what it can. */
  retire(connection: KeptConnection): void {
    const isWanted = !this.#closesEarly && this.#provenMs < longestTrialMs && this.#watched.size < mostWatched;
    if (isWanted && isOpen(connection.socket)) {
      this.#watched.set(connection, performance.now());
      this.#trial ??= setInterval(() => this.#look(), trialStepMs).unref();
    } else connection.close();
  }

  /** Sockets are polled between a timer and an immediate, so one that is open then was open at the timer. */
  #look(): void {
    const now = performance.now();
    setImmediate(() => {
      for (const [connection, since] of this.#watched) {
        const open = isOpen(connection.socket);
        if (open) this.#provenMs = Math.max(this.#provenMs, now - since);
        if (open && !this.#closesEarly && this.#provenMs < longestTrialMs) continue;
        this.#watched.delete(connection);
        connection.close();
      }
      if (!this.#isUndecided) for (const resume of this.#waiting.splice(0)) resume();
      if (this.#watched.size > 0) return;
      clearInterval(this.#trial);
      this.#trial = undefined;
    });
  }
}

const isOpen = (socket?: Socket) => socket !== undefined && !socket.destroyed && !socket.readableEnded;
