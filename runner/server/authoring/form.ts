/** From what was typed on the page to a test, and from the validator's problems back to the form. */

import type { Registry } from '../../../kinds/definition.ts';
import { jsonOrText, operandOf } from '../../../manifest-schema/expand/one-line.ts';
import { describeProblem, InvalidInput, type Problem, problemsOf } from '../../../manifest-schema/problems.ts';
import { formsOf } from '../../authoring/add/forms.ts';
import { splitAt } from '../../authoring/add/request.ts';
import { asTest, labelsFor, mapIn, valueIn } from '../../authoring/add/typed.ts';
import { attachRemarks, type Remark, remarksIn } from '../../authoring/writer/remarks.ts';
import { blockYaml, type Comments } from '../../authoring/writer/render.ts';
import type { Fields } from '../../values/values.ts';
import type { FormProblem, TestForm } from './api.ts';
import { itemsOfRows } from './rows.ts';

const withValues = (fields: Fields) => Object.fromEntries(Object.entries(fields).filter(([, it]) => it !== undefined));

export interface ReadForm {
  /** Not yet validated. */
  test: Fields;
  remarks: Remark[];
}

/** Throws `InvalidInput` for text that cannot be read. */
export async function readForm({ requirement, yaml, fields = {} }: TestForm, registry: Registry): Promise<ReadForm> {
  if (yaml !== undefined) {
    const test = await readAt('', () => mapIn('the test', yaml));
    // It may have been typed as a list of one.
    const remarks = remarksIn(yaml).map((it) => (it.path[0] === 0 ? { ...it, path: it.path.slice(1) } : it));
    return { test: asTest({ key: test.key, requirement, ...test }, registry), remarks };
  }
  const typed = (path: string) => fields[path]?.trim() || undefined;
  const kind = typed('kind');
  const labels = [...(typed('spec.requires')?.match(/[^\s,]+/g) ?? []), ...labelsFor(typed('spec.method'))];
  const spec: Fields = { requires: labels.length > 0 ? [...new Set(labels)] : undefined };
  const form = formsOf(registry).find(({ name }) => name === kind);
  let remarks: Remark[] = [];
  for (const [name, { syntax = 'text', options, rows }] of Object.entries(form?.fields ?? {})) {
    const path = `spec.${name}`;
    // YAML's first line keeps its indentation, and a body is sent as typed.
    const text = typed(path) && (syntax === 'text' ? typed(path) : fields[path]);
    if (text && text !== options?.[0]) spec[name] = await readAt(path, () => readers[syntax](text));
    if (text && syntax === 'yaml') remarks = [...remarks, ...remarksIn(text, ['spec', name])];
    const items = rows ? itemsOfRows(path, rows, fields) : [];
    if (items.length > 0) spec[name] = items;
  }

  const assertions = [];
  for (let row = 0; `spec.assertions[${row}].op` in fields; row++) {
    const at = `spec.assertions[${row}]`;
    const op = typed(`${at}.op`);
    const value = await readAt(`${at}.value`, () => operandOf(op, fields[`${at}.value`] || undefined));
    assertions.push(withValues({ path: typed(`${at}.path`), op, value }));
  }
  if (assertions.length > 0) spec.assertions = assertions;
  const key = typed('key');
  const test = withValues({ key, requirement, name: typed('name') ?? key, kind, spec: withValues(spec) });
  return { test: asTest(test, registry), remarks };
}

export function yamlOf({ test, remarks }: ReadForm): string {
  const comments: Comments = new Map();
  attachRemarks(test, remarks, comments);
  return `${blockYaml(test, comments)}\n`;
}

const readers = {
  text: (text: string) => text,
  'json or text': jsonOrText,
  yaml: (text: string) => valueIn('this', text),
  headers(text: string) {
    const lines = text.split('\n').filter((line) => line.trim());
    if (!lines.every((line) => line.includes(':'))) throw new InvalidInput('write each header as "Name: value"');
    const headers = Object.fromEntries(lines.map((line) => splitAt(line, ':').map((part) => part.trim())));
    if (Object.keys(headers).length === lines.length) return headers;
    throw new InvalidInput('a header is given twice; join its values with a comma');
  },
};

/** Puts a reader's problems at its field. */
async function readAt<T>(path: string, read: () => T | Promise<T>): Promise<T> {
  try {
    return await read();
  } catch (error) {
    const placed = ({ line, message }: Problem) => ({ path, message: line ? `line ${line}: ${message}` : message });
    throw new InvalidInput(problemsOf(error).map(placed));
  }
}

export function formProblem(problem: Problem): FormProblem {
  const { file, path = '', message, code, field } = problem;
  if (file) return { path: code === 'duplicate-key' ? 'key' : '', message: describeProblem(problem) };
  // A missing field is reported at the map that lacks it, or at the operator that wants it.
  const missing = code === 'missing-field' && field;
  const place = path.replace(/^tests\[0\]\.?/, '');
  return { path: missing ? [place.replace(/\.op$/, ''), missing].filter(Boolean).join('.') : place, message };
}
