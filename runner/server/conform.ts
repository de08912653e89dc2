import { projects, proposal, run, testForm } from '../../manifest-schema/compiled/requests.js';
import { conform } from '../../manifest-schema/conform.ts';
import { InvalidInput } from '../../manifest-schema/problems.ts';
import type { Shape } from '../../manifest-schema/source/raw-scalar.ts';
import type { Source } from '../../manifest-schema/source/source.ts';
import { type ServerFormats, serverFormats } from './formats.ts';

const validators = { projects, proposal, run, testForm };

/** A request's body, or a file's content, in one of the server's formats. Throws `InvalidInput`. */
export function conformed<Name extends keyof ServerFormats>(format: Name, raw: unknown, source?: Source) {
  const shape = serverFormats[format] as Shape;
  const name = source ? 'this file' : 'the body';
  const { value, findings } = conform(raw, { validate: validators[format], shape, root: shape, name });
  if (findings.length === 0) return value as ServerFormats[Name];
  throw new InvalidInput(findings.map((finding) => source?.problem(finding) ?? { message: finding.message }));
}
