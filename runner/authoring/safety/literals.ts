import { secretsIn } from '../../../manifest-schema/in-text/secrets-in.ts';
import type { Finding } from '../../../manifest-schema/problems.ts';
import { isSensitiveName, isSensitiveNames, nameOfField } from '../../../manifest-schema/secret-names.ts';
import { stepsOf, stepTrail } from '../../../manifest-schema/steps.ts';
import type { PathSegments, Test } from '../../../manifest-schema/types.ts';
import { isNumeric } from '../../values/numbers.ts';
import { forEachString, isObject } from '../../values/values.ts';
import { isLiteralCredential, literalCredential } from './portability.ts';

const sentFields = ['path', 'url', 'query', 'headers', 'body', 'form', 'multipart', 'input'];

/** Where a test sends or types a credential that is written out, in whatever form. Trails start at the test. */
export function literalCredentialsIn(test: Test): Finding[] {
  const findings: Finding[] = [];
  const report = (segments: PathSegments) => findings.push({ segments, message: literalCredential });
  const visit = (value: unknown, names: string[], segments: PathSegments): void => {
    if (Array.isArray(value)) for (const [index, item] of value.entries()) visit(item, names, [...segments, index]);
    else if (isObject(value))
      for (const key in value) visit(value[key], [...names, nameOfField(value, key)], [...segments, key]);
    else if (isNumeric(value) ? isSensitiveNames(names, 'number') : typeof value === 'string' && holds(value, names))
      report(segments);
  };
  stepsOf(test).forEach((step, index) => {
    const spec = [...stepTrail(test, index), 'spec'];
    // The query of an SQL test is code.
    for (const [field, value] of Object.entries(step.kind === 'sql' ? {} : step.spec))
      if (sentFields.includes(field)) visit(value, [], [...spec, field]);
    for (const [at, action] of step.kind === 'browser' ? step.spec.steps.entries() : []) {
      if (action.action === 'open') visit(action.path, [], [...spec, 'steps', at, 'path']);
      if (action.action === 'fill' && namesSecret(action.element) && isLiteralCredential(action.value))
        report([...spec, 'steps', at, 'value']);
    }
  });
  return findings;
}

const holds = (text: string, names: string[]) =>
  isSensitiveNames(names)
    ? isLiteralCredential(text)
    : secretsIn(text).some(([start, end]) => isLiteralCredential(text.slice(start, end)));

function namesSecret(element: unknown): boolean {
  let isNamed = false;
  forEachString(element, (text) => {
    isNamed ||= isSensitiveName(text);
  });
  return isNamed;
}
