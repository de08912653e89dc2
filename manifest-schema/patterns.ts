/** Runs users' regular expressions under a time limit. Those that could backtrack badly run in a worker thread. */
import type { Worker } from 'node:worker_threads';
import { limits } from '../runner/values/limits.ts';
import { memoized } from '../runner/values/memoized.ts';
import { withinTime } from '../runner/values/within-time.ts';

export type PatternTest = (source: string, flags: string, text: string) => boolean;
type Job = [source: string, flags: string, text: string];

export function patternProblem(source: string, flags = ''): string | undefined {
  try {
    new RegExp(source, flags);
    return undefined;
  } catch (error) {
    return `the pattern is invalid: ${(error as Error).message.split(': ').pop()}`;
  }
}

/** A pattern's first match. Filters cannot wait for a thread, so a risky pattern runs here, under the same limit. */
export function execPattern(source: string, text: string, late: () => never): RegExpExecArray | null {
  const { expression, safeLength } = compilerFor('')(source);
  const match = () => expression.exec(text);
  return text.length <= safeLength ? match() : withinTime(limits.patternMs, match, late);
}

const tooSlow = (source: string) => new Error(`the pattern /${source}/ ran past the limit of one second for a pattern`);

export const matchPattern = (source: string, flags: string, text: string) =>
  withPatterns((test) => test(source, flags, text));

/**
 * Runs a pure, synchronous check that uses patterns. The first pass only collects the risky matches; the worker thread
 * then evaluates them, and the check runs again with the answers.
 */
export function withPatterns<T>(check: (test: PatternTest) => T, answers?: Map<string, boolean>): T | Promise<T> {
  const open = new Map<string, Job>();
  const result = check((source, flags, text) => {
    const pattern = compilerFor(flags)(source);
    if (text.length <= pattern.safeLength) return pattern.expression.test(text);
    const id = `${source}\0${flags}\0${text}`;
    const answer = answers?.get(id);
    if (answer === undefined) open.set(id, [source, flags, text]);
    return answer ?? true;
  });
  if (open.size === 0) return result;
  return matchInWorker([...open.values()]).then((matches) => {
    const known = answers ?? new Map<string, boolean>();
    for (const [index, id] of [...open.keys()].entries()) known.set(id, matches[index] === true);
    return withPatterns(check, known);
  });
}

const compilerFor = memoized((flags: string) =>
  memoized((source: string) => ({
    expression: new RegExp(source, flags.replace('g', '')),
    safeLength: safeLength(source),
  })),
);

/** The longest text on which a pattern is sure to take no more than about ten million steps. */
function safeLength(source: string): number {
  const outline = source.replace(/\\[^1-9k]|\[(?:\\.|[^\]\\])*\]/gs, 'x').replaceAll('(?', '(');
  const repeatsGroupOrLooksBack = /\)[*+{]|\\|\{\d{4}/.test(outline);
  if (repeatsGroupOrLooksBack) return -1;
  const loops = outline.match(/[*+]|\{\d+,/g)?.length ?? 0;
  const forks = outline.match(/[?|]/g)?.length ?? 0;
  const steps = 1e7 / 2 ** forks / (source.length + 1);
  return steps < 1 ? -1 : steps ** (1 / (loops + 1));
}

const threadSource = `
  const { parentPort } = require('node:worker_threads');
  const script = new (require('node:vm').Script)('next()');
  parentPort.on('message', (jobs) => {
    const matches = [];
    globalThis.next = () => {
      for (const [source, flags, text] of jobs.slice(matches.length)) matches.push(new RegExp(source, flags).test(text));
    };
    while (matches.length < jobs.length) {
      const before = matches.length;
      try {
        script.runInThisContext({ timeout: ${limits.patternMs} });
      } catch {
        if (matches.length === before) break;
      }
    }
    parentPort.postMessage(matches);
  });`;

let thread: Promise<Worker> | undefined;
const waiting: ((matches: boolean[]) => void)[] = [];

async function startThread(): Promise<Worker> {
  const { Worker } = await import('node:worker_threads');
  const worker = new Worker(threadSource, { eval: true, execArgv: [] });
  worker.on('message', (matches) => {
    waiting.shift()?.(matches);
    if (waiting.length === 0) worker.unref();
  });
  worker.on('error', () => {
    thread = undefined;
    for (const answer of waiting.splice(0)) answer([]);
  });
  return worker;
}

async function matchInWorker(jobs: Job[]): Promise<boolean[]> {
  thread ??= startThread();
  const worker = await thread;
  const matches = await new Promise<boolean[]>((resolve) => {
    waiting.push(resolve);
    worker.ref();
    worker.postMessage(jobs);
  });
  const slow = jobs[matches.length];
  if (slow) throw tooSlow(slow[0]);
  return matches;
}
