import { format } from 'node:util';
import { Command, CommanderError } from 'commander';
import { redactStrayOutput } from '../../environments/stray-output.ts';
import { InvalidInput } from '../../manifest-schema/problems.ts';
import { version } from '../../package.json';
import { IncompleteError } from '../errors/incomplete-error.ts';
import { messageOf } from '../errors/target-error.ts';
import { exit } from '../health/exit-code.ts';
import { renderProblems } from '../reports/terminal/problems.ts';
import { withExamples } from './options/flags.ts';
import { thenPublish } from './output/pull-request.ts';
import { screen } from './output/terminal.ts';
import { keepWebAssemblyUnoptimised } from './start/v8.ts';

/** Only the command that is asked for is loaded. */
const commands: Record<string, [summary: string, load: () => Promise<{ define(command: Command): void }>]> = {
  run: ['run a manifest', () => import('./commands/run.ts')],
  validate: ['check a manifest, and say what an environment would skip', () => import('./commands/validate.ts')],
  init: ['write a starter manifest and environment', () => import('./commands/init.ts')],
  schema: ['print the JSON Schema of a format', () => import('./commands/schema.ts')],
  targets: ['show whether each target is ready; runs no command', () => import('./commands/targets.ts')],
  plan: ['select the tests that a change can affect', () => import('./commands/plan.ts')],
  report: ['write reports from a saved run, or a dashboard from a store', () => import('./commands/report.ts')],
  comment: ["keep a run's summary in one comment on a pull request", () => import('./commands/comment.ts')],
  merge: ["join shards' results into one document", () => import('./commands/merge.ts')],
  import: ['record results documents or JUnit reports in a store', () => import('./commands/import.ts')],
  health: ["show a project's health, from each test's latest result", () => import('./commands/health.ts')],
  forget: ['retire a test or an environment from health', () => import('./commands/forget.ts')],
  alerts: ['show the feed of alerts, or try the channels', () => import('./commands/alerts.ts')],
  silence: ['hold back messages about some tests for a while', () => import('./commands/silence.ts')],
  serve: ['serve the Status page, the API and the watchdog', () => import('./commands/serve.ts')],
  gate: ['start a fresh run, wait for it, and judge it', () => import('./commands/gate.ts')],
  worker: ['run the browser tests that "serve --fleet" hands out', () => import('./commands/worker.ts')],
  pack: ['write a portable archive that needs only Node', () => import('./commands/pack.ts')],
  add: ['append one test, from flags, standard input or a curl command', () => import('./commands/add.ts')],
  generate: ['write tests from OpenAPI, Postman, Hurl or a requirement', () => import('./commands/generate.ts')],
  explore: ['crawl an application, and write browser tests for it', () => import('./commands/explore.ts')],
  review: ['have a model review generated tests that are red', () => import('./commands/review.ts')],
  mcp: ['serve agents over the Model Context Protocol', () => import('./commands/mcp.ts')],
};

async function dispatch(args: string[]): Promise<void> {
  const program = new Command('verdict')
    .description('Runs declarative test manifests, with an exit code that a gate can trust.')
    .version(version)
    .enablePositionalOptions()
    .exitOverride()
    .showHelpAfterError('(add --help for usage)')
    .configureOutput({ outputError: (text, write) => write(text.replace(/(:\/\/[^\s:/]*:)\S*@/g, '$1[redacted]@')) });
  const asked = args[0] === 'help' ? args[1] : args[0];
  const names = asked && Object.hasOwn(commands, asked) ? [asked] : Object.keys(commands);
  for (const name of names) {
    const [summary, load] = commands[name] as (typeof commands)[string];
    const command = program.command(name).description(summary);
    if (name === asked) (await load()).define(command);
  }
  withExamples(program, 'verdict init', 'verdict run --env staging.env.yaml', 'verdict run --help');
  program.addHelpText(
    'after',
    '\nExit codes: 0 green, 1 red, 2 invalid input, 3 nothing ran or a test that should have run was skipped, 4 incomplete.',
  );
  await thenPublish(program.parseAsync(args, { from: 'user' }));
}

/** Prints an error, with a stack trace only under VERDICT_DEBUG, and returns the exit code. */
function explain(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? exit.green : exit.invalid;
  const problems = error instanceof InvalidInput ? error.problems : [{ message: redactStrayOutput(messageOf(error)) }];
  screen.write(renderProblems(problems, screen.style));
  if (error instanceof Error && !(error instanceof IncompleteError) && process.env.VERDICT_DEBUG)
    screen.write(redactStrayOutput(`${error.stack}\n`));
  return error instanceof InvalidInput ? exit.invalid : exit.incomplete;
}

const unfinished = () => explain(new IncompleteError('the command stopped before it had finished'));
let quitCode: number | undefined;

/** Exits once output has been flushed, even if a library has left handles open. */
async function quit(code: number): Promise<never> {
  quitCode ??= code;
  const drained = (stream: NodeJS.WriteStream) =>
    stream.writableLength > 0 && new Promise((resolve) => stream.write('', resolve));
  await Promise.all([drained(process.stdout), drained(process.stderr)]);
  process.exit(quitCode);
}

keepWebAssemblyUnoptimised();
// Ignore EPIPE and the like: a closed pipe must not stop the command.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
process.on('uncaughtException', (error) => void quit(explain(error)));
// If the event loop runs dry with a command unfinished, or a plug-in calls process.exit(), that must not read as success.
process.on('beforeExit', () => void quit(unfinished()));
process.on('exit', (code) => {
  if (!code && quitCode === undefined) process.exitCode = unfinished();
});
// Only a plug-in uses the console. Standard output is kept for the results document and for MCP.
for (const method of ['log', 'info', 'debug', 'dir', 'warn', 'error'] as const)
  console[method] = (...args: unknown[]) => void process.stderr.write(`${redactStrayOutput(format(...args))}\n`);
dispatch(process.argv.slice(2)).then(
  () => quit(Number(process.exitCode ?? exit.green)),
  (error) => quit(explain(error)),
);
