import { parse as parseQuery } from 'node:querystring';
import type { HttpSpec } from '../../../kinds/http/definition.ts';
import { credentialIn } from '../../../manifest-schema/credentials.ts';
import { isSensitiveName } from '../../../manifest-schema/secret-names.ts';
import { asText, stringifyJson } from '../../values/json.ts';
import { type Fields, fieldsOf, isObject } from '../../values/values.ts';
import { withPlaceholders } from '../safety/placeholders.ts';
import { namesCredential } from '../safety/portability.ts';
import { literal, placeholderFor } from '../safety/text.ts';
import { type ApiDocument, isJsonType, type Operation } from './document.ts';
import type { Lists } from './lists.ts';
import { lackOf, type ParameterValues } from './parameters.ts';
import { exampleOf, isDocumented, sampleOf } from './samples.ts';

type Request = Pick<HttpSpec, 'path' | 'query' | 'headers' | 'body' | 'form' | 'multipart'>;
type Pair = [name: string, value: string | string[]];

const separators: Fields = { ssv: ' ', spaceDelimited: ' ', tsv: '\t', pipes: '|', pipeDelimited: '|' };
/** Headers that the target or the body sets. */
const reservedHeaders = /^(accept|content-type|content-length|authorization|host)$/i;

/** The minimal request for an operation. `gaps` are reasons why it may not succeed. */
export function requestOf(
  document: ApiDocument,
  operation: Operation,
  target: string,
  values: ParameterValues,
  lists?: Lists,
) {
  const gaps: string[] = [];
  const parameters = document.parametersOf(operation);
  const sent = (place: string) => parameters.filter((parameter) => parameter.in === place && values.isSent(parameter));
  const hidden = <T>(value: T) => withPlaceholders(value, (name) => placeholderFor(target, name));

  // Some documents tell operations on one path apart by a fragment.
  const template = operation.path.replace(/#.*/s, '').replaceAll('${', '%24{');
  const path = template.replace(/\{([^{}]+)\}/g, (_, name: string) => {
    const declared = parameters.find((candidate) => candidate.in === 'path' && String(candidate.name) === name);
    const parameter = declared ?? { name, in: 'path' };
    const { value, placeholder, isInvented } = values.of(operation, parameter, lists);
    if (isInvented) gaps.push(lackOf(name, 'path'));
    const text = joined(value ?? name, ',');
    const prefix = { label: '.', matrix: `;${name}=` }[String(parameter.style)] ?? '';
    if (isSensitiveName(name) || credentialIn(text)) return prefix + placeholderFor(target, name);
    if (!placeholder) return prefix + encodeURIComponent(text.toWellFormed()).replaceAll('%2C', ',');
    // A slash in a listed name would lead to another operation.
    const isText = !/^(integer|number)$/.test(String(document.follow(declared?.schema ?? declared).type));
    return prefix + (isText ? `${placeholder.slice(0, -1)} | urlEncode}` : placeholder);
  });

  const pairsFor = (parameter: Fields): Pair[] => {
    const name = String(parameter.name);
    const found = values.of(operation, parameter, lists);
    if (found.placeholder) return [[name, found.placeholder]];
    const pairs: Pair[] = found.isGiven ? [[name, String(found.value)]] : pairsOf(document, parameter, found.value);
    // A credential comes from the environment, and so is not invented.
    if (found.isInvented && parameter.in !== 'header' && !namesCredential(name)) gaps.push(lackOf(name, 'query'));
    return Object.entries(hidden(Object.fromEntries(pairs)));
  };
  const query = [...sent('query'), ...sent('querystring')].flatMap(pairsFor);
  if (sent('querystring').some((parameter) => !isForm(parameter))) gaps.push('write its query, which is not a form');
  const { type, ...body } = bodyOf(document, operation, parameters, gaps);
  const headers = sent('header')
    .filter(({ name }) => !reservedHeaders.test(String(name)))
    .flatMap(pairsFor);
  if (sent('cookie').length > 0) headers.push(['Cookie', placeholderFor(target, 'Cookie')]);
  if (type) headers.push(['Content-Type', literal(type)]);
  return { request: { path, query: mapOf(query), headers: mapOf(headers), ...hidden(body) } as Request, gaps };
}

const isForm = ({ content }: Fields) =>
  Object.keys(fieldsOf(content)).some((type) => /x-www-form-urlencoded/.test(type));

const formPairs = (value: unknown): Pair[] =>
  Object.entries(fieldsOf(value)).map(([name, item]) => [name, Array.isArray(item) ? item.map(asText) : asText(item)]);

const mapOf = (pairs: Pair[]) => (pairs.length > 0 ? Object.fromEntries(pairs) : undefined);

const joined = (value: unknown, separator: string) =>
  (isObject(value) ? Object.entries(value).flat() : [value].flat()).map(asText).join(separator);

/** A parameter as it goes on the wire, by its `style` or `collectionFormat`. */
function pairsOf(document: ApiDocument, parameter: Fields, found: unknown): Pair[] {
  const name = String(parameter.name);
  if (parameter.in === 'querystring')
    return typeof found === 'string' ? (Object.entries(parseQuery(found)) as Pair[]) : formPairs(found);
  if (parameter.content) return [[name, stringifyJson(found ?? {})]];
  const value = found ?? 'string';
  const style = parameter.collectionFormat ?? parameter.style ?? (document.version === '2.0' ? 'csv' : 'form');
  const explodes = parameter.in !== 'header' && (parameter.explode ?? /^(form|multi|deepObject)$/.test(String(style)));
  if (explodes && Array.isArray(value)) return [[name, value.map(asText)]];
  if (explodes && isObject(value))
    return Object.entries(value).map(([key, item]) => [style === 'deepObject' ? `${name}[${key}]` : key, asText(item)]);
  return [[name, joined(value, String(separators[String(style)] ?? ','))]];
}

/** `type` is the content type, if it differs from the runner's default. */
function bodyOf(
  document: ApiDocument,
  { fields, method }: Operation,
  parameters: Fields[],
  gaps: string[],
): Fields & { type?: string } {
  const content =
    document.version === '2.0'
      ? swaggerContent(document, fields, parameters)
      : fieldsOf(document.follow(fields.requestBody).content);
  const types = Object.keys(content);
  const type = types.find(isJsonType) ?? types.find((candidate) => /form/.test(candidate)) ?? types[0];
  const { required } = parameters.find((parameter) => parameter.in === 'body') ?? document.follow(fields.requestBody);
  if (type === undefined || (/^(GET|HEAD)$/.test(method) && required !== true)) return {};
  const media = document.follow(content[type]);
  if (/^(GET|HEAD)$/.test(method) && !isDocumented(document, media))
    gaps.push('the document gives no example of the body that it requires');
  const value = sampleOf(document, media);
  if (isJsonType(type)) {
    // Text is sent as typed, so a JSON string needs its quotes and its type.
    const isText = typeof value === 'string';
    const needsType = isText || !/^(application\/json|\*\/\*)$/.test(type);
    const isWritten = isText && document.follow(media.schema).type !== 'string' && /^\s*[[{]/.test(value);
    return {
      body: isText && !isWritten ? stringifyJson(value) : (value ?? {}),
      type: needsType ? type.replace('*/*', 'application/json') : undefined,
    };
  }
  const entries = Object.entries(fieldsOf(value));
  if (/^application\/x-www-form-urlencoded/.test(type)) return { form: Object.fromEntries(formPairs(value)) };
  if (/^multipart\//.test(type)) {
    const properties = fieldsOf(document.follow(media.schema).properties);
    const partOf = (name: string, item: unknown) => {
      const { type, format, contentMediaType } = document.follow(properties[name]);
      return type === 'file' || format === 'binary' || contentMediaType
        ? { filename: 'sample.txt', content: 'sample' }
        : asText(item);
    };
    return { multipart: Object.fromEntries(entries.map(([name, item]) => [name, partOf(name, item)])) };
  }
  if (typeof value !== 'string') gaps.push(`write its body, which is ${type}`);
  return { body: typeof value === 'string' ? value : '', type };
}

/** A Swagger 2.0 operation's body and form parameters, as OpenAPI 3 would describe them. */
function swaggerContent(document: ApiDocument, fields: Fields, parameters: Fields[]): Fields {
  const consumes = [fields.consumes ?? document.root.consumes ?? []].flat().map(String);
  const body = parameters.find((parameter) => parameter.in === 'body');
  if (body) return { [consumes.find(isJsonType) ?? consumes[0] ?? 'application/json']: body };
  const form = parameters.filter((parameter) => parameter.in === 'formData');
  if (form.length === 0) return {};
  const isMultipart = form.some(({ type }) => type === 'file') || /^multipart/.test(consumes[0] ?? '');
  const schema = {
    type: 'object',
    required: form.filter(({ required }) => required).map(({ name }) => name),
    properties: Object.fromEntries(
      form.map((field) => [field.name, { ...field, example: exampleOf(document, field) }]),
    ),
  };
  return { [isMultipart ? 'multipart/form-data' : 'application/x-www-form-urlencoded']: { schema } };
}
