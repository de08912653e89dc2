/** Reads the test that `verdict add` is given: by flags, or as YAML or JSON. */

import type { Command } from 'commander';
import type { Registry } from '../../../kinds/definition.ts';
import { jsonOrText, parseAssertion } from '../../../manifest-schema/expand/one-line.ts';
import { InvalidInput } from '../../../manifest-schema/problems.ts';
import { formsOf } from '../../authoring/add/forms.ts';
import { splitAt } from '../../authoring/add/request.ts';
import { asTest, labelsFor, mapIn } from '../../authoring/add/typed.ts';
import type { Fields } from '../../values/values.ts';
import { repeatable } from './flags.ts';

export interface SpecFlags {
  kind?: string;
  target?: string;
  path?: string;
  method?: string;
  header?: string[];
  body?: string;
  query?: string;
  endpoint?: string;
  input?: string;
  agent?: string;
  question?: string;
  spec?: string;
  requires?: string[];
  assert?: string[];
}

export const addSpecFlags = (command: Command) =>
  command
    .optionsGroup('From flags:')
    .option('--kind <kind>', "the test's kind; needed only with --spec")
    .option('--path <path>', "http: appended to the target's URL")
    .option('--method <method>', 'http: any but GET, HEAD and OPTIONS makes the test require writes')
    .option('--header <name: value>', 'http: a request header; repeatable', repeatable)
    .option('--body <json or text>', 'http: the request body')
    .option('--query <sql>', 'sql: the statement to run')
    .option('--endpoint <name>', 'endpoint: the one to call')
    .option('--input <json>', 'endpoint: its input')
    .option('--agent <name>', 'agent: the one to ask')
    .option('--question <text>', 'agent: what to ask it')
    .option('--spec <yaml>', "any other fields of the spec, such as a browser test's steps")
    .option('--requires <label>', 'a label that the environment must have; repeatable', repeatable)
    .option('--assert <path op value>', "such as 'body.items minLength 1'; repeatable", repeatable);

export const assertionsOf = ({ assert }: SpecFlags) => assert?.map(parseAssertion);

/** The kind and the spec, if any flag says what to call. */
export async function specOfFlags(flags: SpecFlags, registry: Registry): Promise<Fields | undefined> {
  const { target, path, method, query, endpoint, agent, question } = flags;
  const headers =
    flags.header && Object.fromEntries(flags.header.map((header) => splitAt(header, ':').map((part) => part.trim())));
  const requires = [...new Set([...(flags.requires ?? []), ...labelsFor(method)])];
  const call = {
    method: method?.toUpperCase(),
    path,
    headers,
    body: jsonOrText(flags.body),
    query,
    endpoint,
    input: jsonOrText(flags.input),
    agent,
    question,
  };
  const given = (fields: Fields) => Object.entries(fields).filter(([, value]) => value !== undefined);
  const [[first = ''] = []] = given(call);
  const kind = flags.kind ?? formsOf(registry).find(({ fields }) => Object.hasOwn(fields, first))?.name;
  if (kind === undefined && flags.spec === undefined) return undefined;
  const fields = given({
    requires: requires.length > 0 ? requires : undefined,
    target,
    ...call,
    assertions: assertionsOf(flags),
  });
  const written = flags.spec === undefined ? {} : await mapIn('--spec', flags.spec);
  return asTest({ kind, spec: { ...written, ...Object.fromEntries(fields) } }, registry);
}

/** One test, or a list of one, with the fields that flags give in place of its own. */
export async function testOfText(text: string, labels: object, flags: SpecFlags, registry: Registry): Promise<unknown> {
  if (flags.target || flags.assert || flags.requires)
    throw new InvalidInput(
      '--target, --assert and --requires go with --path, --query, --endpoint, --agent, --spec or a curl command',
    );
  return asTest({ ...(await mapIn('standard input', text)), ...labels }, registry);
}
