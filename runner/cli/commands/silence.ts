import { type Command, Option } from 'commander';
import { InvalidInput } from '../../../manifest-schema/problems.ts';
import type { ScopedSilence } from '../../health/alert.ts';
import { findScope } from '../../health/scope.ts';
import type { Scope } from '../../health/types.ts';
import { Cancellation } from '../../process/cancellation.ts';
import { renderSilence } from '../../reports/terminal/health.ts';
import { RemoteServer } from '../../server/client.ts';
import { withStore } from '../../store/access.ts';
import { addSilence, liftSilence, listSilences, type SilenceRequest } from '../../store/silences.ts';
import type { Store } from '../../store/store.ts';
import { commaSeparated, duration, repeatable, withExamples } from '../options/flags.ts';
import { addScopeFlags, refuseStoreWithServer, serverOption, storeOption } from '../options/store-flags.ts';
import { print, processContext } from '../output/terminal.ts';

interface SilenceFlags extends Partial<Scope> {
  store: string;
  server?: string;
  key?: string[];
  requirement?: string[];
  for?: number;
  reason?: string;
  lift?: string;
  json?: boolean;
}

/** Where silences are kept: a store, or a server's. */
interface SilenceStore {
  list(wanted: Partial<Scope>): Promise<ScopedSilence[]>;
  add(wanted: Partial<Scope>, request: SilenceRequest): Promise<ScopedSilence>;
  lift(id: string): Promise<ScopedSilence | undefined>;
}

export function define(command: Command): void {
  const flagsOfNew = ['key', 'requirement', 'for', 'reason'];
  addScopeFlags(command.addOption(storeOption()).addOption(serverOption()))
    .option('--key <glob>', 'the tests whose keys match; repeatable', commaSeparated)
    .option('--requirement <id>', "a requirement's tests; repeatable", repeatable)
    .option('--for <duration>', 'how long it lasts', duration)
    .option('--reason <text>', 'why; the Status page shows it')
    .addOption(new Option('--list', 'list the silences that have not ended (the default)').conflicts(flagsOfNew))
    .addOption(new Option('--lift <id>', 'end a silence now').conflicts([...flagsOfNew, 'list']))
    .option('--json', 'print JSON for programs')
    .action((flags: SilenceFlags) => {
      refuseStoreWithServer(command);
      return flags.server === undefined
        ? withStore(flags.store, { ...processContext, create: false }, (store) => act(inStore(store), flags))
        : act(onServer(new RemoteServer(flags.server, process.env)), flags);
    });
  withExamples(
    command,
    'verdict silence --key "orders.*" --for 2h --reason "Known; the fix is in review"',
    'verdict silence --server https://verdict.example.com',
    'verdict silence --lift 3f9a01bc',
  );
}

async function act(silences: SilenceStore, flags: SilenceFlags): Promise<void> {
  const { project, environment, key: keys, requirement: requirements, for: forMs, reason, lift } = flags;
  const show = (value: unknown, text: string) => print(flags.json ? `${JSON.stringify(value, null, 2)}\n` : text);
  if (lift !== undefined) {
    const lifted = await silences.lift(lift);
    if (!lifted) throw new InvalidInput(`there is no silence "${lift}", or it has ended; "verdict silence" lists them`);
    return show(lifted, `Lifted ${renderSilence(lifted)}`);
  }
  if ([keys, requirements, forMs, reason].every((value) => value === undefined)) {
    const listed = await silences.list({ project, environment });
    return show(listed, listed.map(renderSilence).join('') || 'No silences.\n');
  }
  if (!keys && !requirements) throw new InvalidInput('say which tests, with --key or --requirement');
  if (forMs === undefined) throw new InvalidInput('a silence always ends; say when with --for, such as --for 2h');
  if (reason === undefined) throw new InvalidInput('say why, with --reason');
  const made = await silences.add({ project, environment }, { keys, requirements, forMs, reason });
  return show(made, `Silenced ${renderSilence(made)}`);
}

const inStore = (store: Store): SilenceStore => ({
  list: (wanted) => listSilences(store.database, wanted),
  lift: (id) => liftSilence(store.database, id),
  async add(wanted, request) {
    const scope = findScope(await store.scopes(), wanted);
    if (!scope) throw new InvalidInput('the store holds no such project and environment');
    return addSilence(store.database, scope, request);
  },
});

function onServer(server: RemoteServer): SilenceStore {
  const ask = <T>(method: string, path: string, body?: object) =>
    new Cancellation().within(
      30_000,
      (limit) => server.ask(method, `api/silences${path}`, limit, body && JSON.stringify(body)) as Promise<T>,
      'the request',
    );
  const list: SilenceStore['list'] = async (wanted) => {
    const query = new URLSearchParams(Object.entries(wanted).filter(([, name]) => name !== undefined));
    const { silences } = await ask<{ silences?: ScopedSilence[] }>('GET', `?${query}`);
    if (!Array.isArray(silences)) throw server.notVerdict();
    return silences;
  };
  return {
    list,
    add: (wanted, { forMs, ...request }) => ask('POST', '', { ...wanted, ...request, for: `${forMs}ms` }),
    lift: async (id) => ((await list({})).some((one) => one.id === id) ? ask('DELETE', `/${id}`) : undefined),
  };
}
