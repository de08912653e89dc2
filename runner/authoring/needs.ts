import { inlineYaml } from './writer/render.ts';

/** What an environment must say of a target for some written tests to run. */
export interface Needs {
  target: string;
  /** Set if the environment lacks the target. Empty if the source does not tell. */
  url?: string;
  /** Its `auth` and `headers`. */
  access?: Record<string, object>;
  secrets: string[];
  /** With their values, where the source has them. */
  vars?: Record<string, string | undefined>;
}

/** `${env.API_TOKEN}` for the key `token` of the target `api`. */
export const variableFor = (target: string, key: string) =>
  `\${env.${`${target}_${key}`.toUpperCase().replace(/\W/g, '_')}}`;

/** As lines of an environment description. No secret's value is in them. */
export function describeNeeds(all: Needs[]): string[] {
  const lines = all.flatMap(({ target, url, access = {}, secrets, vars = {} }) => {
    const variable = (key: string) => variableFor(target, key);
    const section = (title: string, entries: string[]) =>
      entries.length > 0 ? [`    ${title}:`, ...entries.map((entry) => `      ${entry}`)] : [];
    const own = [
      ...(url === undefined ? [] : ['    type: http', `    url: ${url || variable('url')}`]),
      ...Object.entries(access).map(([field, value]) => `    ${field}: ${inlineYaml(value)}`),
      ...section(
        'vars',
        Object.entries(vars).map(
          ([key, value]) => `${key}: ${value === undefined ? variable(key) : inlineYaml(value)}`,
        ),
      ),
      ...section(
        'secrets',
        secrets.map((key) => `${key}: ${variable(key)}`),
      ),
    ];
    return own.length > 0 ? [`  ${target}:`, ...own] : [];
  });
  const hasBasic = all.some(({ secrets }) => secrets.some((key) => key.startsWith('BASIC_AUTH')));
  if (hasBasic) lines.push('BASIC_AUTH is "user:password" in base64.');
  return lines.length > 0 ? ['The environment needs, under "targets":', ...lines] : [];
}
