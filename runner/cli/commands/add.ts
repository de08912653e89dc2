import { dirname } from 'node:path';
import { text as textOf } from 'node:stream/consumers';
import type { Command } from 'commander';
import { InvalidInput } from '../../../manifest-schema/problems.ts';
import type { WrittenTest } from '../../../manifest-schema/types.ts';
import { type Addition, addition } from '../../authoring/add/add-test.ts';
import { requestOfCurl } from '../../authoring/add/curl.ts';
import { portableSpec } from '../../authoring/add/request.ts';
import { shellWords } from '../../authoring/add/shell.ts';
import { describeNeeds } from '../../authoring/needs.ts';
import { disabled, heldBack, requiringWrites } from '../../authoring/safety/effects.ts';
import { slug } from '../../authoring/safety/text.ts';
import { homeFirst, openFiles } from '../../authoring/writer/manifest-files.ts';
import { builtIn } from '../../registry/built-in.ts';
import {
  defaultEnvironment,
  defaultManifest,
  envOption,
  manifestsArgument,
  repeatable,
  withExamples,
} from '../options/flags.ts';
import { environmentOf, findDefault } from '../options/inputs.ts';
import { addSpecFlags, assertionsOf, type SpecFlags, specOfFlags, testOfText } from '../options/test-flags.ts';
import { addPullRequestFlag } from '../output/pull-request.ts';
import { say } from '../output/terminal.ts';
import { targetName, write } from '../output/written-tests.ts';

interface Flags extends SpecFlags {
  key?: string;
  requirement?: string;
  requirementTitle?: string;
  name?: string;
  tag?: string[];
  curl?: string;
  enable?: boolean;
  env?: string;
  project?: string;
  out?: string;
  dryRun?: boolean;
}

export function define(command: Command): void {
  addPullRequestFlag(command)
    .argument(...manifestsArgument)
    .option('--out <file>', "the file to append to (default: the one with the requirement's other tests)")
    .option('--project <name>', "the project's name; needed for a new manifest")
    .addOption(envOption())
    .option('--dry-run', 'show the change as a diff, and write nothing')
    .optionsGroup('The test:')
    .option('--key <key>', "the test's key: stable, and unique in the project")
    .option('--requirement <id>', 'the requirement that it is evidence for')
    .option('--requirement-title <title>', 'the title to list a new requirement under')
    .option('--name <name>', 'what holds when it passes (default: the key)')
    .option('--tag <tag>', 'a tag to select it by; repeatable', repeatable)
    .option('--target <name>', 'a target of the environment', targetName)
    .optionsGroup('From curl:')
    .option('--curl <command>', 'a curl command line; it may also follow --, or come on standard input')
    .option('--enable', 'write it enabled even if it could change data; it still requires writes');
  addSpecFlags(command).action(add);
  withExamples(
    command,
    "verdict add --key orders.list --requirement REQ-1 --target api --path /orders --assert 'status equals 200'",
    'verdict add < test.yaml',
    "verdict add --requirement REQ-1 -- curl https://api.example.com/orders -H 'Authorization: Bearer …'",
  );
}

async function add(words: string[], flags: Flags): Promise<void> {
  const curlAt = words.findIndex((word) => /^curl(\.exe)?$/.test(word));
  const given = (curlAt < 0 ? words : words.slice(0, curlAt)).filter((word) => word !== '-');
  const paths = given.length > 0 || flags.out ? given : [findDefault(defaultManifest) ?? defaultManifest];
  const environment =
    flags.env || findDefault(defaultEnvironment) ? await environmentOf({ env: flags.env }) : undefined;
  const { key, requirement, requirementTitle, name, tag: tags, project, out: file } = flags;
  const place = { paths, file, project, requirementTitle, environment };
  const labels = Object.fromEntries(
    Object.entries({ key, requirement, name, tags }).filter(([, value]) => value !== undefined),
  );

  const registry = environment?.registry ?? builtIn;
  const fromFlags = await specOfFlags(flags, registry);
  if (fromFlags && (curlAt >= 0 || flags.curl))
    throw new InvalidInput('give either a curl command or flags that describe the call, not both');
  const input = fromFlags || curlAt >= 0 ? '' : flags.curl && flags.curl !== '-' ? flags.curl : await standardInput();
  if (curlAt >= 0 || flags.curl || /^\s*(\$ )?curl(\.exe)?\s/.test(input)) {
    return addCurl(curlAt < 0 ? shellWords(input) : words.slice(curlAt), flags, place, labels);
  }
  const test = fromFlags
    ? { key, requirement, name: key, ...labels, ...fromFlags }
    : await testOfText(input, labels, flags, registry);
  await write(await addition({ ...place, test }), flags.dryRun);
}

function standardInput(): Promise<string> {
  if (process.stdin.isTTY)
    throw new InvalidInput('describe the test with flags, with --curl, or on standard input; see "verdict add --help"');
  return textOf(process.stdin);
}

async function addCurl(words: string[], flags: Flags, place: Omit<Addition, 'test'>, labels: object) {
  const { paths, file, project = 'draft', environment } = place;
  const files = await openFiles([...paths, ...(file ? [file] : [])], environment?.registry ?? builtIn, project);
  const folder = dirname(homeFirst(files, labels, file)[0]?.file ?? '.');
  const { request, gaps, checks, timeoutMs } = requestOfCurl(words, folder);
  const { spec, target, origin, keys } = portableSpec(request, flags.target, environment, { isExact: true });
  const { method = 'GET' } = spec;
  const path = spec.path?.split('?')[0] || '/';
  const assertions = [...(assertionsOf(flags) ?? [{ path: 'ok', op: 'equals', value: true }]), ...checks];
  const head = {
    key: `${target}.${method.toLowerCase()}.${slug(path) || 'root'}`,
    requirement: flags.requirement,
    name: `${method} ${path}`,
  };
  const written = {
    ...head,
    ...labels,
    kind: 'http',
    spec: { ...spec, timeoutMs, requires: flags.requires, assertions },
  } as WrittenTest;
  const held = heldBack({ test: written });
  const draft = flags.enable && held.comment ? { test: requiringWrites(written) } : held;
  const test = gaps.length > 0 ? disabled(draft.test) : draft.test;
  const comment = [draft.comment ?? [], gaps].flat().join('; ') || undefined;
  await write(await addition({ ...place, test, comment, by: 'curl' }), flags.dryRun);

  for (const [name, value] of request.headers) {
    if (/^if-(none-match|modified-since)$/i.test(name))
      say(`It sends ${name}, which a server may answer with 304; remove that header to test the content.`);
    if (/^accept-encoding$/i.test(name) && value.includes('zstd'))
      say('It accepts zstd, which Verdict cannot read; remove that from Accept-Encoding if the server uses it.');
  }
  for (const line of describeNeeds([{ target, url: origin, secrets: keys }])) say(line);
}
