import type { Command } from 'commander';
import { InvalidInput } from '../../../manifest-schema/problems.ts';
import { withExamples } from '../options/flags.ts';
import { serverOption } from '../options/store-flags.ts';
import { addOutputFlags } from '../output/publish.ts';
import { type GateFlags, gateOnServer } from './gate-on-server.ts';
import { addRunFlags, runCommand } from './run.ts';

const defaultDeadlineMs = 10 * 60_000;
const onlyForServer = ['project'];
/** The flags that may go with --server. The server decides everything else. */
const alsoForServer =
  'server environment key kind requirement tag deadline retries failOnFlaky failOnSkip allowSkips trigger revision output report verbose logLevel';

export function define(command: Command): void {
  command
    .addOption(serverOption())
    .option('--project <name>', "which of the server's projects, where there are several");
  addOutputFlags(addRunFlags(command)).action((paths: string[], given: Partial<GateFlags> & { browser: boolean }) => {
    const { server, trigger = 'push', deadline = defaultDeadlineMs } = given;
    const fits = (name: string) =>
      server === undefined
        ? !onlyForServer.includes(name)
        : [...onlyForServer, ...alsoForServer.split(' ')].includes(name);
    const misplaced = command.options.find(
      (option) => command.getOptionValueSource(option.attributeName()) === 'cli' && !fits(option.attributeName()),
    );
    if (misplaced)
      throw new InvalidInput(`${misplaced.long} ${server === undefined ? 'needs' : 'does not go with'} --server`);
    if (server === undefined) return runCommand(paths, { ...given, trigger, deadline });
    if (paths.length > 0) throw new InvalidInput('with --server, the server runs its own manifest; name none here');
    return gateOnServer({ ...given, server, trigger, deadline });
  });
  withExamples(
    command,
    'verdict gate --server https://verdict.example.com --deadline 5m',
    'verdict gate verdict.yaml --env staging.env.yaml',
  );
}
