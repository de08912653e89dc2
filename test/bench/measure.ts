import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, mkdirSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

export const launcher = join(import.meta.dirname, '../../bin/verdict.js');
export const scratch = mkdtempSync(join(tmpdir(), 'verdict-bench-'));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));

/** Telemetry off for the peers, and nothing that would slow every start of Node. */
const variables = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^(NODE_EXTRA_CA_CERTS|NODE_OPTIONS|.*_proxy)$/i.test(name)),
  ),
  STEPCI_DISABLE_ANALYTICS: '1',
  DO_NOT_TRACK: '1',
  CI: '1',
};

export function write(name, content) {
  const path = join(scratch, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === 'string' ? content : JSON.stringify(content));
  return path;
}

export const verdict = (...args) => [process.execPath, launcher, ...args];

/** Runs a command as a whole process, with its output in files. GNU time gives the peak memory of its largest process. */
export async function timeOnce(command) {
  const [out, err, memory] = ['stdout', 'stderr', 'memory'].map((name) => join(scratch, name));
  const stdio = ['ignore', openSync(out, 'w'), openSync(err, 'w')];
  const canWeigh = process.platform === 'linux' && existsSync('/usr/bin/time');
  const [program, ...args] = canWeigh ? ['/usr/bin/time', '-f', '%M', '-o', memory, ...command] : command;
  const child = spawn(program, args, { cwd: scratch, env: variables, stdio });
  // `spawn` returns as the program starts. The time before that goes on forking this large process.
  const started = performance.now();
  const [code] = await once(child, 'exit');
  const seconds = (performance.now() - started) / 1000;
  for (const descriptor of stdio.slice(1)) closeSync(descriptor);
  const megabytes = canWeigh ? Number(readFileSync(memory, 'utf8').trim().split('\n').at(-1)) / 1024 : Number.NaN;
  return {
    code,
    seconds,
    megabytes,
    tail: () => readFileSync(out, 'utf8').slice(-500) + readFileSync(err, 'utf8').slice(-1500),
  };
}

export async function expectExit(command, wanted) {
  const timing = await timeOnce(command);
  if (timing.code !== wanted)
    throw new Error(`${command.join(' ')} exited ${timing.code}, not ${wanted}:\n${timing.tail()}`);
  return timing;
}

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** Times the sides in turn, round after round. A side is a function that prepares a command, so each round's files are new. */
export async function interleave(sides, rounds, exit = 0) {
  const timings = sides.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, side] of sides.entries()) timings[index].push(await expectExit(side(), exit));
  }
  return timings.map((runs) => ({
    seconds: median(runs.map((run) => run.seconds)),
    megabytes: median(runs.map((run) => run.megabytes)),
  }));
}

/** Times work inside this process. */
export async function medianMs(times, work) {
  const timings = [];
  for (let round = 0; round < times; round++) {
    const started = performance.now();
    await work(round);
    timings.push(performance.now() - started);
  }
  return median(timings);
}

/** Gives `work` the URL and the process id of `verdict serve` with these arguments. */
export async function whileServing(args, work) {
  const [program, ...rest] = verdict('serve', ...args, '--port', '0');
  const server = spawn(program, rest, { stdio: ['ignore', 'ignore', 'pipe'], env: { PATH: process.env.PATH } });
  const ended = once(server, 'exit');
  try {
    const url = await new Promise((resolve, reject) => {
      let said = '';
      server.stderr.on('data', (text) => {
        said += text;
        const [, url] = /Status page: (\S+)\n/.exec(said) ?? [];
        if (url) resolve(url);
      });
      ended.then(() => reject(new Error(`the server did not start: ${said}`)));
    });
    return await work(url, server.pid);
  } finally {
    server.kill();
    await ended;
  }
}

export const milliseconds = (ms) => `${Math.round(ms)} ms`;
export const figure = ({ seconds, megabytes }) =>
  `${seconds.toFixed(seconds < 1 ? 3 : 2)} s${megabytes ? `, ${Math.round(megabytes)} MB` : ''}`;
export const row = (...cells) => console.log(`| ${cells.join(' | ')} |`);

export function table(title, ...headings) {
  console.log(`\n### ${title}\n`);
  row(...headings);
  console.log(`|${'---|'.repeat(headings.length)}`);
}
