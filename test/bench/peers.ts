import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findGitea } from '../../runner/build/programs.mjs';
import { farFlows } from './flows.ts';
import { giteaSuites, searchableGitea } from './gitea.ts';
import { figure, interleave, row, table, timeOnce } from './measure.ts';
import { cases, suites } from './suites.ts';

const packages = ['stepci', 'newman', '@playwright/test'];

/** Installs the peers outside the project, once. */
function installPeers() {
  const folder = join(tmpdir(), 'verdict-bench-peers');
  const description = (name) => join(folder, 'node_modules', name, 'package.json');
  if (!packages.every((name) => existsSync(description(name)))) {
    console.error(`Installing ${packages.join(', ')} into ${folder}`);
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, 'package.json'), '{ "private": true }');
    execFileSync('npm', ['install', '--ignore-scripts', ...packages], { cwd: folder, stdio: ['ignore', 2, 2] });
  }
  if (spawnSync('pg_prove', ['--version']).error) {
    const major = /\d+/.exec(execFileSync('psql', ['--version'], { encoding: 'utf8' }))[0];
    const command = [
      'apt-get',
      'install',
      '--yes',
      `postgresql-${major}-pgtap`,
      'libtap-parser-sourcehandler-pgtap-perl',
      'time',
    ];
    console.error(`Installing pgTAP: ${command.join(' ')}`);
    const [program, ...args] = process.getuid() === 0 ? command : ['sudo', ...command];
    execFileSync(program, args, { stdio: ['inherit', 2, 2] });
  }
  console.log(
    `Peers: ${packages.map((name) => `${name} ${JSON.parse(readFileSync(description(name), 'utf8')).version}`).join(', ')}.`,
  );
  return folder;
}

async function compare([title, count, ours, name, theirs, rounds], peerAsserts = true) {
  // Both sides must catch a planted failure.
  for (const side of peerAsserts ? [ours, theirs] : [ours]) {
    const { code, tail } = await timeOnce(side(cases(count, true)));
    if (code === 0 || (side === ours && code !== 1))
      throw new Error(`${title}: the planted failure gave exit ${code}\n${tail()}`);
  }
  const [a, b] = await interleave(
    [ours, theirs].map((side) => () => side(cases(count))),
    rounds,
  );
  row(title, figure(a), name, figure(b), `${(b.seconds / a.seconds).toFixed(2)}×`);
}

async function compareOnGitea(tools, only) {
  const title = '24 browser tests that search on Gitea';
  if (!only.test(title)) return;
  const program = findGitea();
  if (!program) return row(title, 'not run: put `gitea` on PATH', 'Playwright Test', '', '');
  const gitea = await searchableGitea(program);
  const suite = giteaSuites(gitea.url, tools);
  await compare([title, 24, suite.verdict, 'Playwright Test', suite.playwright, 5]).finally(gitea.stop);
}

export async function benchPeers(targets, only) {
  const tools = { ...targets, peers: installPeers() };
  const suite = suites(tools);
  execFileSync('psql', ['--quiet', targets.databaseUrl, '--command', 'CREATE EXTENSION pgtap']);
  const flows = await farFlows();
  const workloads = [
    ['400 flows over TLS, 20 ms away', 400, flows.ours, 'curl -Z', flows.curl, 5],
    ['1 HTTP test, cold', 1, suite.httpFromYaml, 'newman', suite.newman, 11],
    ['1,000 HTTP tests from YAML', 1000, suite.httpFromYaml, 'Step CI', suite.stepCi, 7],
    ['10,000 HTTP tests from YAML', 10_000, suite.httpFromYaml, 'Step CI', suite.stepCi, 3],
    ['10,000 HTTP tests from JSON', 10_000, suite.httpFromJson, 'curl -Z', suite.curl, 7],
    ['10,000 HTTP tests from JSON', 10_000, suite.httpFromJson, 'undici alone', suite.undiciAlone, 7],
    ['1,000 SQL tests from JSON', 1000, suite.sql, 'pg_prove', suite.pgProve, 9],
    ['1,000 SQL tests from JSON', 1000, suite.sql, 'pg alone', suite.pgAlone, 9],
    ['30 browser tests', 30, suite.browser, 'Playwright Test', suite.playwright, 5],
  ];
  table('Beside the peers', 'Work', 'Verdict', 'Peer', 'Its figures', "Peer's time ÷ ours");
  for (const workload of workloads.filter(([title]) => only.test(title)))
    await compare(workload, !/^(curl|undici|pg alone)/.test(workload[3]));
  await compareOnGitea(tools, only);
  if (!only.test('100,000 HTTP tests from JSON')) return;
  const [large, small] = await interleave(
    [100_000, 10_000].map((count) => () => suite.httpFromJson(cases(count))),
    3,
  );
  row(
    '100,000 HTTP tests from JSON',
    figure(large),
    'our own 10,000',
    figure(small),
    `${(large.seconds / small.seconds).toFixed(1)}× the time`,
  );
}
