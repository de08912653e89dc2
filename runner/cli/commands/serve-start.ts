import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import type { Secrets } from '../../../environments/secrets.ts';
import { InvalidInput } from '../../../manifest-schema/problems.ts';
import { IncompleteError } from '../../errors/incomplete-error.ts';
import { scopeText } from '../../health/scope.ts';
import type { LogLevel } from '../../logging.ts';
import { isLoopback } from '../../network/address.ts';
import { type ProjectSource, ServedProject } from '../../server/project.ts';
import { loadProjectsFile } from '../../server/projects-file.ts';
import { startServer } from '../../server/server.ts';
import { requirePostgres } from '../../store/access.ts';
import { storeSecrets } from '../../store/location.ts';
import { openStore, type Store } from '../../store/store.ts';
import { formatDuration } from '../../values/duration.ts';
import { defaultEnvironment, type RunningFlags } from '../options/flags.ts';
import {
  findDefault,
  type InputFlags,
  loadInputs,
  manifestPaths,
  printPassedOver,
  refuseUnusedTargets,
} from '../options/inputs.ts';
import { rerunCommand } from '../options/rerun.ts';
import { openServiceLog } from '../output/log.ts';
import { screen, stopSignal } from '../output/terminal.ts';

export interface ServeFlags extends InputFlags, RunningFlags {
  projects?: string;
  store: string;
  keep?: number;
  host: string;
  port: number;
  allowHost?: string[];
  publicBadge?: boolean;
  publicStatus?: boolean;
  authoring?: boolean;
  fleet?: boolean;
  lease?: number;
  parallelRuns: number;
  revision?: string;
  verbose?: boolean;
  logLevel?: LogLevel;
}

export async function serve(paths: string[], flags: ServeFlags): Promise<void> {
  const stopped = once(stopSignal(), 'abort');
  const { host, port, publicBadge, parallelRuns, concurrency, retries, browser, allowCommands, revision, verbose } =
    flags;
  const token = process.env.VERDICT_TOKEN?.trim() || undefined;
  if (!token && !isLoopback(host))
    throw new InvalidInput(`others can reach ${host || 'every address'}, so set VERDICT_TOKEN, or listen on 127.0.0.1`);
  if (flags.fleet) requirePostgres(flags.store, '--fleet');
  else if (flags.lease !== undefined) throw new InvalidInput('--lease needs --fleet');
  const { log, warn } = await openServiceLog(flags.logLevel);
  const id = randomUUID();
  const projects = await openProjects(paths, flags, id);
  const store = await openStore(flags.store, { variables: process.env });
  try {
    const server = await startServer({
      ...{ id, store, projects, host, port, token, publicBadge, parallelRuns, log, warn },
      allowedHosts: (flags.allowHost ?? []).map((name) => name.toLowerCase().replace(/:\d+$/, '')),
      suiteOptions: {
        concurrency,
        retries,
        browser,
        allowCommands,
        revision,
        verbose,
        trace: flags.trace,
        deadlineMs: flags.deadline,
      },
      keepMs: flags.keep,
      publicStatus: flags.publicStatus,
      authoring: flags.authoring,
      fleet: flags.fleet ? await openFleet(store, flags.lease) : undefined,
    });
    screen.write(`Status page: ${screen.style.bold(server.url)}${token ? ' (sign in with VERDICT_TOKEN)' : ''}\n`);
    for (const served of projects) {
      const { enabled, everyMs } = served.snapshot.environment.watchdog;
      log(`${scopeText(served)}: ${enabled ? `runs every ${formatDuration(everyMs)}` : 'the watchdog is off'}`);
    }
    await stopped;
    log('stopping');
    await server.close();
  } finally {
    await store.close();
  }
}

async function openFleet(store: Store, leaseMs = 15_000) {
  const { Dispatcher } = await import('../../fleet/dispatcher.ts');
  return Dispatcher.open(store.database, leaseMs).catch((error) => {
    throw new IncompleteError(`the fleet's queue cannot be opened: ${store.errorText(error)}`);
  });
}

async function openProjects(given: string[], flags: ServeFlags, serverId: string): Promise<ServedProject[]> {
  if (flags.projects !== undefined && given.length > 0)
    throw new InvalidInput('give manifests or --projects, not both');
  const pairs = flags.projects
    ? await loadProjectsFile(flags.projects)
    : [{ paths: manifestPaths(given), env: flags.env }];
  const projects = new Map<string, ServedProject>();
  for (const { paths, env } of pairs) {
    const load: ProjectSource['load'] = async (loadManifest) => {
      const inputs = await loadInputs(paths, { env, target: flags.target }, loadManifest);
      // With --authoring an unused target is fine: the page may be about to write its first test.
      if (!flags.authoring) refuseUnusedTargets(flags, inputs.manifest, inputs.environment);
      for (const secret of storeSecrets(flags.store)) inputs.environment.secrets.add(secret);
      return inputs;
    };
    const setup = { browser: flags.browser, allowCommands: flags.allowCommands, fleet: flags.fleet };
    const rerunFlags = { ...flags, env: env ?? findDefault(defaultEnvironment) };
    const command = (secrets: Secrets) => rerunCommand('verdict run', paths, rerunFlags, secrets);
    const served = await ServedProject.open({ paths, load, serverId, setup, command });
    printPassedOver(served.snapshot.manifest, served.snapshot.environment);
    const name = scopeText(served);
    if (projects.has(name)) throw new InvalidInput([{ file: flags.projects, message: `${name} is listed twice` }]);
    projects.set(name, served);
  }
  return [...projects.values()];
}
