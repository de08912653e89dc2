import { fork } from 'node:child_process';
import { parseResults } from '../../manifest-schema/results.ts';
import type { Results } from '../../manifest-schema/types.ts';
import { defaultDeadlineMs } from '../engine/execution.ts';
import { launcher } from '../files/installation.ts';
import type { Counts } from '../health/types.ts';
import { type Cancellation, longestTimer } from '../process/cancellation.ts';
import { killTree } from '../process/process-tree.ts';
import { type FromSuite, type RunMessage, runMessageText, suiteFlag, type ToSuite } from './run-message.ts';

/** How long a suite gets to tear down after it should have ended. */
const graceMs = 30_000;

interface Listeners {
  onProgress(summary: Counts): void;
  onWarning(message: string): void;
}

/** Runs a suite in a process of its own, so that nothing in it can stop the server. Rejects if it gives no document. */
export async function runSuite(
  runMessage: RunMessage,
  cancellation: Cancellation,
  listeners: Listeners,
): Promise<Results> {
  const child = fork(launcher, ['serve', suiteFlag], {
    env: runMessage.environment.variables,
    execArgv: [],
    // What it prints has not been redacted.
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    serialization: 'advanced',
    detached: true,
  });
  const send = (message: ToSuite) => child.send(message, () => {});
  const timers: NodeJS.Timeout[] = [];
  let unsubscribe = () => {};
  let hasEnded = false;
  try {
    const text = await new Promise<string>((resolve, reject) => {
      const fail = (why: string) => reject(new Error(why));
      const giveUpAfter = (ms: number, why: string) => timers.push(setTimeout(fail, Math.min(ms, longestTimer), why));
      child.on('error', (error) => fail(`the run's process could not be started: ${error.message}`));
      child.on('close', (code, signal) => fail(`the run's process died (${signal ?? `exit code ${code}`})`));
      child.on('message', (message: FromSuite) => {
        if ('summary' in message) listeners.onProgress(message.summary);
        else if ('warning' in message) listeners.onWarning(message.warning);
        else if ('failure' in message) fail(message.failure);
        else resolve(message.document);
      });
      send({ runMessage: runMessageText(runMessage) });
      giveUpAfter(
        (runMessage.options.deadlineMs ?? defaultDeadlineMs) + graceMs,
        "the run's process hung past its deadline",
      );
      unsubscribe = cancellation.listen(({ message }) => {
        send({ interrupt: message });
        giveUpAfter(graceMs, message);
      });
    });
    hasEnded = true;
    return parseResults(text);
  } finally {
    unsubscribe();
    for (const timer of timers) clearTimeout(timer);
    if (!hasEnded) await killTree(child, 1000);
  }
}
