/** What a document says of its address and its credentials, as the environment would say it. */
import { maskCredentials } from '../../../manifest-schema/credentials.ts';
import { placeholdersIn } from '../../../manifest-schema/placeholders.ts';
import { type Fields, fieldsOf, forEachString, listOf, textIn } from '../../values/values.ts';
import type { Needs } from '../needs.ts';
import { inlineYaml } from '../writer/render.ts';
import { type ApiDocument, type Operation, unlessOutside } from './document.ts';

/** `written` is all that may hold the target's placeholders. */
export function needsOf(document: ApiDocument, operations: Operation[], target: string, written: unknown): Needs {
  const secrets = new Set<string>();
  forEachString(written, (text) => {
    for (const { scope, key } of placeholdersIn(text)) if (scope === target) secrets.add(key);
  });
  const variable = (key: string) => `\${env.${`${target}_${key}`.toUpperCase().replaceAll('-', '_')}}`;
  const base = baseOf(document.root).replace(/\/$/, '');
  const url = /^https?:\/\/[^@{]+$/.test(base) ? maskCredentials(base) : variable('url') + pathOf(base);
  const settings = schemesOf(document, operations).flatMap((scheme) => settingOf(scheme, variable) ?? []);
  return { target, url, access: settings[0], secrets: [...secrets] };
}

const pathOf = (base: string) => base.replace(/^(\w+:)?\/\/[^/]*|^[^/]*/, '');

function baseOf({ servers, host, basePath, schemes }: Fields): string {
  const [server] = listOf(servers);
  const defaultOf = (whole: string, name: string) =>
    String(fieldsOf(fieldsOf(server?.variables)[name]).default ?? whole);
  if (server) return textIn(server.url).replace(/\{([^{}]+)\}/g, defaultOf);
  return (host ? `${[schemes ?? 'https'].flat()[0]}://${host}` : '') + textIn(basePath);
}

/** The security schemes that operations ask for. */
function schemesOf(document: ApiDocument, operations: Operation[]): Fields[] {
  const { root } = document;
  const names = operations.flatMap(({ fields }) => listOf(fields.security ?? root.security).flatMap(Object.keys));
  const schemeOf = (name: string) =>
    document.follow(
      document.follow(root.securityDefinitions ?? document.follow(root.components).securitySchemes)[name],
    );
  return [...new Set(names)].map((name) =>
    unlessOutside(
      () => schemeOf(name),
      () => ({}),
    ),
  );
}

function settingOf({ type, scheme, name, in: place }: Fields, variable: (key: string) => string): string | undefined {
  if (type === 'basic' || /^basic$/i.test(textIn(scheme)))
    return `auth: ${inlineYaml({ type: 'basic', username: variable('user'), password: variable('password') })}`;
  if (type === 'oauth2' || type === 'openIdConnect' || /^bearer$/i.test(textIn(scheme)))
    return `auth: ${inlineYaml({ type: 'bearer', token: variable('token') })}`;
  if (type === 'apiKey' && place === 'header') return `headers: ${inlineYaml({ [String(name)]: variable('key') })}`;
  return undefined;
}
