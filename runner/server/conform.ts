import { projects, proposal, run, silence, testForm } from '../../manifest-schema/compiled/requests.js';
import { conform } from '../../manifest-schema/conform.ts';
import { type Finding, InvalidInput } from '../../manifest-schema/problems.ts';
import type { Shape } from '../../manifest-schema/source/raw-scalar.ts';
import type { Source } from '../../manifest-schema/source/source.ts';
import { type ServerFormats, serverFormats } from './formats.ts';

const validators = { projects, proposal, run, silence, testForm };

/** A request's body, or a file's content, in one of the server's formats. Throws `InvalidInput`. */
export function conformed<Name extends keyof ServerFormats>(format: Name, raw: unknown, source?: Source) {
  const shape = serverFormats[format] as Shape & { title?: string };
  const name = source ? 'this file' : 'the body';
  const { value, findings } = conform(raw, { validate: validators[format], root: () => shape, name });
  if (findings.length === 0) return value as ServerFormats[Name];
  // An unknown key is often why another is missing.
  findings.sort((a, b) => Number(b.code === 'unknown-field') - Number(a.code === 'unknown-field'));
  if (source) throw new InvalidInput(findings.map((finding) => source.problem(finding)));
  const [{ code, field, message }] = findings as [Finding];
  const { title, properties = {} } = shape;
  const cause =
    code === 'unknown-field' ? `unknown field "${field}"; expected ${Object.keys(properties).join(', ')}` : message;
  throw new InvalidInput(title ? `the body must be ${title}: ${cause}` : cause);
}
