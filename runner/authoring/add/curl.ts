import { basename } from 'node:path';
import { type ParseArgsConfig, parseArgs } from 'node:util';
import { parse } from 'shell-quote';
import { InvalidInput } from '../../../manifest-schema/problems.ts';
import { readText } from '../../../manifest-schema/source/source.ts';
import { type PlainRequest, splitAt, variable } from './request.ts';

type Options = NonNullable<ParseArgsConfig['options']>;

/** From `name` or `name/letter`. */
const optionsOf = (type: 'string' | 'boolean', names: string): Options =>
  Object.fromEntries(
    names.split(/\s+/).map((word) => {
      const [name, short] = word.split('/');
      return [name, short ? { type, short } : { type }];
    }),
  );

/** Options that `requestOfCurl` ignores affect only the connection or the output, not the request. */
const options = {
  ...optionsOf(
    'string',
    `url request/X header/H data/d data-raw data-binary data-ascii data-urlencode json form/F form-string user/u cookie/b
    user-agent/A referer/e oauth2-bearer output/o write-out/w max-time/m connect-timeout retry max-redirs cookie-jar/c
    dump-header/D cacert cert/E key proxy/x noproxy resolve`,
  ),
  ...optionsOf(
    'boolean',
    `get/G head/I location/L silent/s show-error/S verbose/v include/i insecure/k fail/f fail-with-body compressed basic
    globoff/g no-buffer/N http1.1 http2 ipv4/4 ipv6/6 progress-bar/# no-progress-meter remote-name/O`,
  ),
};

/** A command line as a POSIX shell would split it, up to any pipe. Nothing is run, and no variable is read. */
export function shellWords(line: string): string[] {
  const words: string[] = [];
  const mark = (name: string) => {
    if (/^\w+$/.test(name)) return variable(name);
    if (name === '' && !line.includes('$(')) return '$';
    throw new InvalidInput('the curl command has a $( ) or a ${ } that is more than a name; write a $VARIABLE there');
  };
  for (const entry of parse(line.replaceAll('\\\r\n', '\\\n').replace(/^\s*\$ /, ''), mark)) {
    if (typeof entry === 'string') words.push(entry);
    else if ('pattern' in entry) words.push(entry.pattern);
    else if ('comment' in entry || /^[|>]/.test(entry.op)) break;
    else
      throw new InvalidInput(`the curl command has an unquoted ${entry.op}; give one command, with its URL in quotes`);
  }
  return words;
}

/** The request that a curl command would send. Files that it names with `@` are read. */
export function requestOfCurl([program, ...args]: string[]): PlainRequest {
  if (!/(^|\/)curl(\.exe)?$/.test(program ?? '')) throw new InvalidInput('a curl command starts with the word curl');
  const urls: string[] = [];
  const data: string[] = [];
  const flags = new Map<string, string>();
  const request: PlainRequest = { address: '', headers: [] };
  for (const token of parseArgs({ args, options, strict: false, tokens: true }).tokens) {
    if (token.kind === 'positional') urls.push(token.value);
    if (token.kind !== 'option') continue;
    const { name, rawName, value = '' } = token;
    if (!Object.hasOwn(options, name)) throw new InvalidInput(`curl's option ${rawName} has no counterpart in a test`);
    if (options[name]?.type === 'string' && token.value === undefined)
      throw new InvalidInput(`curl's ${rawName} needs a value`);
    flags.set(name, value);
    if (name === 'url') urls.push(value);
    else if (/^(data|json)/.test(name)) data.push(dataOf(name, value));
    else if (name.startsWith('form')) request.multipart = { ...request.multipart, ...partOf(value, name === 'form') };
    else request.headers.push(...headerOf(name, value));
  }
  const [url] = urls;
  if (url === undefined || urls.length > 1)
    throw new InvalidInput(`the curl command must have one URL, not ${urls.length}`);

  request.address = /^\w+:\/\/|^\0/.test(url) ? url : `http://${url}`;
  request.followRedirects = flags.has('location');
  if (data.length > 0 && flags.has('get')) request.address += (url.includes('?') ? '&' : '?') + data.join('&');
  else if (data.length > 0) request.body = data.join(flags.has('json') ? '' : '&');
  const implied = (name: string, value: string) => {
    if (!request.headers.some(([given]) => given.toLowerCase() === name.toLowerCase()))
      request.headers.push([name, value]);
  };
  if (flags.has('json')) implied('Accept', 'application/json');
  if (request.body !== undefined)
    implied('Content-Type', `application/${flags.has('json') ? 'json' : 'x-www-form-urlencoded'}`);
  const sends = request.body !== undefined || request.multipart;
  request.method = flags.get('request') ?? (flags.has('head') ? 'HEAD' : sends ? 'POST' : 'GET');
  return request;
}

function dataOf(option: string, value: string): string {
  if (option === 'data-urlencode') {
    const [, name, sign, rest = value] = /^([^=@]*)([=@])(.*)$/s.exec(value) ?? [];
    return (name ? `${name}=` : '') + encodeURIComponent(sign === '@' ? readText(rest) : rest);
  }
  if (option === 'data-raw' || !value.startsWith('@')) return value;
  const text = readText(value.slice(1));
  return option === 'data' || option === 'data-ascii' ? text.replace(/[\r\n]/g, '') : text;
}

function partOf(field: string, readsFiles: boolean): PlainRequest['multipart'] {
  const [name, value] = splitAt(field, '=');
  if (!readsFiles || !/^[@<]/.test(value)) return { [name]: value };
  const [file = '', ...notes] = value
    .slice(1)
    .split(';')
    .map((piece) => piece.replaceAll('"', ''));
  const { filename = basename(file), type } = Object.fromEntries(notes.map((note) => splitAt(note, '=')));
  return { [name]: value.startsWith('<') ? readText(file) : { filename, contentType: type, content: readText(file) } };
}

function headerOf(option: string, value: string): PlainRequest['headers'] {
  if (option === 'header') {
    const [name, text] = splitAt(value, ':');
    // `Name;` sends an empty header, and `Name:` takes one away.
    if (/^[\w-]+;$/.test(value)) return [[value.slice(0, -1), '']];
    return text.trim() === '' ? [] : [[name.trim(), text.trim()]];
  }
  const header = new Map<string, [string, string]>([
    ['user', ['Authorization', `Basic ${Buffer.from(value).toString('base64')}`]],
    ['oauth2-bearer', ['Authorization', `Bearer ${value}`]],
    ['cookie', ['Cookie', value]],
    ['user-agent', ['User-Agent', value]],
  ]).get(option);
  return header ? [header] : [];
}
