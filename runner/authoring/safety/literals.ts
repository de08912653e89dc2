import type { Secrets } from '../../../environments/secrets.ts';
import { credentialSpans, looksRandom } from '../../../manifest-schema/credentials.ts';
import { secretsIn } from '../../../manifest-schema/in-text/secrets-in.ts';
import type { Finding } from '../../../manifest-schema/problems.ts';
import { isSensitiveNames, nameOfField } from '../../../manifest-schema/secret-names.ts';
import type { PathSegments, Test } from '../../../manifest-schema/types.ts';
import { isNumeric } from '../../values/numbers.ts';
import { isObject } from '../../values/values.ts';
import type { Remark } from '../writer/remarks.ts';
import { holdsSecret, isLiteralCredential, literalCredential } from './portability.ts';

/** Where a test sends or types a credential that is written out, in whatever form. Paths start at the test. */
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
  for (const { definition, spec, path } of test.steps) {
    const sent = definition.authoring?.sends?.(spec) ?? [{ at: [], value: { ...spec, assertions: undefined } }];
    for (const { at, value, isCredential } of sent) {
      if (isCredential === undefined) visit(value, [], [...path, 'spec', ...at]);
      else if (isCredential && isLiteralCredential(String(value))) report([...path, 'spec', ...at]);
    }
  }
  return findings;
}

const holds = (text: string, names: string[]) =>
  isSensitiveNames(names)
    ? isLiteralCredential(text)
    : secretsIn(text).some(([start, end]) => isLiteralCredential(text.slice(start, end)));

const isNoWord = (text: string) => looksRandom(text) || (/^\S{8,}$/.test(text) && /\d/.test(text));

/** A comment is prose, so a short secret or a plain word after "token:" is let through. */
export function secretsInRemarks(remarks: Remark[], secrets?: Secrets): Finding[] {
  const reveals = (text: string) => {
    const parts = (spans: [number, number, ...unknown[]][]) => spans.map(([start, end]) => text.slice(start, end));
    const literals = [...parts(credentialSpans(text)), ...parts(secretsIn(text)).filter(isNoWord)];
    return literals.some(isLiteralCredential) || holdsSecret(text, secrets);
  };
  return remarks
    .filter(({ text }) => reveals(text))
    .map(({ path }) => ({ segments: path, message: 'a comment here holds a secret or a credential; take it out' }));
}
