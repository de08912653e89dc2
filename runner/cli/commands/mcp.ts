import { once } from 'node:events';
import type { Command } from 'commander';
import type { Store } from '../../store/store.ts';
import {
  addInputFlags,
  allowCommandsFlag,
  allowSkipsFlag,
  defaultStore,
  environmentNameOption,
  withExamples,
} from '../options/flags.ts';
import { environmentOf, type InputFlags, manifestPaths, nameEnvironment } from '../options/inputs.ts';
import { processContext, stopSignal } from '../output/terminal.ts';

interface Flags extends InputFlags {
  store?: string;
  environment?: string;
  allowCommands?: boolean;
  allowSkips?: boolean;
}

export function define(command: Command): void {
  addInputFlags(command)
    .option('--store <file or url>', `record runs here, and read health from it (default: only read ${defaultStore})`)
    .addOption(environmentNameOption())
    .option(...allowCommandsFlag)
    .option(...allowSkipsFlag)
    .action(serve);
  withExamples(command, 'verdict mcp verdict.yaml --env verdict.env.yaml');
}

async function serve(given: string[], { store, allowCommands, allowSkips, ...flags }: Flags): Promise<void> {
  const signal = stopSignal();
  const paths = manifestPaths(given);
  const environment = await environmentOf(flags);
  nameEnvironment(environment, { ...flags, store });
  const { McpTools } = await import('../../authoring/mcp/tools.ts');
  const { mcpServer } = await import('../../authoring/mcp/server.ts');
  const { StdioServerTransport } = await import('@modelcontextprotocol/sdk/server/stdio.js');
  const reading = async <T>(read: (open: Store) => Promise<T>) =>
    (await import('../../store/access.ts')).withStore(
      store ?? defaultStore,
      { ...processContext, create: store !== undefined },
      read,
    );
  const recording = { ...processContext, environment, setup: { allowCommands } };
  const tools = new McpTools({
    paths,
    environment,
    allowCommands,
    allowSkips,
    record: async (results, manifest) =>
      store && (await import('../../recording/record.ts')).recordRun(results, { ...recording, store, manifest }),
    health: (project) => reading((open) => open.health({ project, environment: environment.name })),
    folded: (project, key) =>
      reading(async (open) => {
        const { tests } = await open.health({ project, environment: environment.name });
        const runId = tests.find((test) => test.key === key)?.runId;
        return runId === undefined ? undefined : open.result(runId, key);
      }),
  });
  const server = mcpServer(tools);
  const ended = Promise.race([once(process.stdin, 'end'), signal.aborted || once(signal, 'abort')]);
  await server.connect(new StdioServerTransport());
  await ended;
  // Closing cancels the calls in progress; then wait for their runs to tear down.
  await server.close();
  await tools.idle();
}
