/** `gate --server`: starts a fresh run there, waits for it, and judges that run alone. */

import { InvalidInput } from '../../../manifest-schema/problems.ts';
import { parseResults } from '../../../manifest-schema/results.ts';
import { countsText } from '../../../manifest-schema/summary.ts';
import type { Results } from '../../../manifest-schema/types.ts';
import { IncompleteError } from '../../errors/incomplete-error.ts';
import { exitCode } from '../../health/exit-code.ts';
import { scopeText } from '../../health/scope.ts';
import type { ActiveRun, Scope } from '../../health/types.ts';
import { Cancellation, longestTimer, TimedOut } from '../../process/cancellation.ts';
import { inert } from '../../reports/terminal/style.ts';
import { RemoteServer, Unavailable } from '../../server/client.ts';
import { formatDuration } from '../../values/duration.ts';
import { stringifyJson } from '../../values/json.ts';
import { type Fields, isObject } from '../../values/values.ts';
import { publish, removeOldOutputs } from '../output/publish.ts';
import { screen, stopSignal } from '../output/terminal.ts';
import { type RunFlags, selectionOf } from './run.ts';

export interface GateFlags extends RunFlags, Partial<Pick<Scope, 'project'>> {
  server: string;
  deadline: number;
}

const requestTimeoutMs = 60_000;
/** A server that is unreachable for longer is assumed to have lost the run. */
const maxDowntimeMs = 30_000;

export async function gateOnServer(flags: GateFlags): Promise<void> {
  removeOldOutputs(flags);
  const gate = new Gate(new RemoteServer(flags.server, process.env));
  const stop = (why: string) => gate.cancellation.cancel(new IncompleteError(`${why}; last seen: ${gate.state}`));
  setTimeout(
    stop,
    Math.min(flags.deadline, longestTimer),
    `the gate passed its deadline of ${formatDuration(flags.deadline)}`,
  );
  stopSignal().addEventListener('abort', () => stop('the gate was interrupted'));
  const document = await gate.run(flags).finally(() => screen.live && screen.write('\r\x1b[K'));
  await publish(document, flags);
  process.exitCode = exitCode(document);
}

function progressText({ status, total, summary, withFleet, workers, ...scope }: ActiveRun): string {
  const fleet = withFleet && `${withFleet} with the fleet${workers === 0 ? ', which has no worker' : ''}`;
  const counts = [countsText(summary), fleet].filter(Boolean).join(', ');
  return `${scopeText(scope)}: ${status}, ${summary.total}/${total}  ${counts}`.trim();
}

class Gate {
  readonly cancellation = new Cancellation();
  state = 'no answer from the server';
  #logged = { state: '', at: -Infinity };

  constructor(readonly server: RemoteServer) {}

  async run(flags: GateFlags): Promise<Results> {
    const { project, environment, trigger, revision, retries, failOnSkip, failOnFlaky, allowSkips, verbose } = flags;
    const policy = { failOnSkip, failOnFlaky, allowSkips, failOnInvalidEdit: true };
    const request = { project, environment, trigger, revision, retries, verbose, waitMs: flags.deadline };
    const body = JSON.stringify({ ...request, ...policy, ...selectionOf(flags) });
    const { runId } = await this.#ask('POST', 'api/runs', Infinity, body);
    if (typeof runId !== 'string') throw this.server.notVerdict();

    const fetchFrom = (position: number) =>
      this.#ask('GET', `api/runs/${encodeURIComponent(runId)}?from=${position}`, maxDowntimeMs);
    let run = await fetchFrom(0);
    for (
      let pauseMs = 25;
      run.status === 'queued' || run.status === 'running';
      pauseMs = Math.min(1.2 * pauseMs, 500)
    ) {
      this.#show(progressText(run as unknown as ActiveRun));
      await this.cancellation.sleep(pauseMs);
      run = await fetchFrom(0);
    }

    const total = isObject(run.summary) ? Number(run.summary.total) : Number.NaN;
    let results: unknown[] = Array.isArray(run.results) ? run.results : [];
    while (results.length < total) {
      const { results: more } = await fetchFrom(results.length);
      if (!Array.isArray(more) || more.length === 0) break;
      results = results.concat(more);
    }
    if (run.runId !== runId || results.length !== total) throw this.server.notVerdict();
    try {
      return parseResults(stringifyJson({ ...run, results }));
    } catch (error) {
      throw error instanceof InvalidInput
        ? new IncompleteError(`the server's results are malformed: ${error.message}`)
        : error;
    }
  }

  /** Retries until the server answers, since it may be starting. */
  async #ask(method: string, path: string, retryForMs: number, body?: string): Promise<Fields> {
    for (const end = Date.now() + retryForMs; ; await this.cancellation.sleep(250)) {
      try {
        return await this.cancellation.within(
          requestTimeoutMs,
          (limit) => this.server.ask(method, path, limit, body),
          'a request',
        );
      } catch (error) {
        if (!(error instanceof Unavailable || error instanceof TimedOut)) throw error;
        if (Date.now() > end) throw new IncompleteError(`the server went away during the run: ${error.message}`);
        this.#show(`waiting for the server (${error.message})`);
      }
    }
  }

  /** Redraws one line on a terminal, and writes a line every few seconds to a log. */
  #show(state: string): void {
    this.state = state;
    const { live, columns, style, write } = screen;
    if (live) write(`\r\x1b[K${style.cyan('…')} ${inert(state).slice(0, (columns || 80) - 3)}`);
    else if (state !== this.#logged.state && Date.now() - this.#logged.at > 2000) {
      write(`… ${inert(state)}\n`);
      this.#logged = { state, at: Date.now() };
    }
  }
}
