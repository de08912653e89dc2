/** The process in which a server runs one suite. */

import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { readFromSent } from '../../manifest-schema/input-files.ts';
import { summarize } from '../../manifest-schema/summary.ts';
import { withinLimit } from '../engine/budget.ts';
import { runManifest } from '../engine/run.ts';
import { messageOf } from '../errors/target-error.ts';
import { stringifyJson } from '../values/json.ts';
import { type FromSuite, manifestOfTexts, parseRunMessage, type ToSuite } from './run-message.ts';

const tell = (message: FromSuite) => new Promise((resolve) => process.send?.(message, resolve));

export async function workSuite(stopped: AbortSignal): Promise<void> {
  const controller = new AbortController();
  const firstMessage = once(process, 'message');
  process.on('message', (message: ToSuite) => 'interrupt' in message && controller.abort(message.interrupt));
  process.on('disconnect', () => controller.abort('the server has gone'));
  const { texts, inputs, environment, tests, options } = await parseRunMessage((await firstMessage)[0].runMessage);
  // What this process prints is dropped, so the server logs its stack traces.
  const tellStack = (error: unknown) =>
    environment.variables.VERDICT_DEBUG &&
    error instanceof Error &&
    tell({ warning: environment.secrets.redact(`${error.stack}`) });
  process.on('uncaughtExceptionMonitor', tellStack);
  const wanted = new Set(tests);
  const { summary } = summarize([]);
  const ticker = setInterval(() => tell({ summary }), 200);
  try {
    const document = await runManifest(
      await manifestOfTexts(texts, environment.registry, readFromSent(inputs)),
      environment,
      {
        ...options,
        filter: (test) => wanted.has(test.key),
        signal: AbortSignal.any([controller.signal, stopped]),
        // Only counts: until the run ends, a result may hold what a later test shows to be a secret.
        onResult({ verdict }) {
          summary.total++;
          summary[verdict]++;
        },
        onWarning: (warning) => tell({ warning }),
      },
    );
    await tell({ document: stringifyJson(withinLimit(document)) });
  } catch (error) {
    await tellStack(error);
    await tell({ failure: environment.secrets.redact(messageOf(error)) });
  } finally {
    clearInterval(ticker);
    if (!process.connected && options.artifacts) rmSync(options.artifacts, { recursive: true, force: true });
  }
}
