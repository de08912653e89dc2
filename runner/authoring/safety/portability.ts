import type { Environment } from '../../../environments/environment.ts';
import { Secrets } from '../../../environments/secrets.ts';
import { credentialIn } from '../../../manifest-schema/credentials.ts';
import type { Finding } from '../../../manifest-schema/problems.ts';
import { isSensitiveName } from '../../../manifest-schema/secret-names.ts';
import { addressesOf } from '../../../manifest-schema/tests.ts';
import type { Test } from '../../../manifest-schema/types.ts';
import { asText } from '../../values/json.ts';
import { forEachString } from '../../values/values.ts';

/** An environment's secrets, with the values in its env files that no test has read yet. */
export function secretsOf({ secrets, targets }: Environment): Secrets {
  const values = [...targets.values()].flatMap((target) => [...target.values.values()]);
  const unread = values.filter(({ secret }) => secret).map(({ value }) => asText(value));
  // Short ones are settings such as `true`, until a test or their name says otherwise.
  return new Secrets([...secrets, ...unread.filter((value) => value.length >= 8)]);
}

/** A secret that is shorter than `least` does not count, as it may be a common word. */
export const holdsSecret = (text: string, secrets: Secrets | undefined, least = 8) =>
  Boolean(secrets?.spans(text).some(([start, end]) => end - start >= least));

/** Whether a header, parameter or field of this name carries a credential. */
export const namesCredential = (name: string) => isSensitiveName(name, 'request');

/** Whether a value that stands where a credential would is one, and not a placeholder or a wrong one on purpose. */
export const isLiteralCredential = (value: string) => !/^\s*$|(?<!\$)\$\{|invalid|wrong|bogus/i.test(value);

const useSecrets = "put it in the target's secrets, and write ${TARGET.KEY} here";

export const literalCredential = `this is a literal credential; ${useSecrets}, or say "invalid" in one that is meant to fail`;

/** What would tie a valid test to one place, or put a secret into a repository. Paths start at the test. */
export function hostsAndSecretsIn(test: Test, secrets?: Secrets): Finding[] {
  const findings: Finding[] = [];
  for (const step of test.steps) {
    const spec = [...step.path, 'spec'];
    for (const { url, at } of addressesOf(step)) {
      if (url !== undefined && !url.startsWith('${'))
        findings.push({
          segments: [...spec, ...at, 'url'],
          message: 'this names a host; give "target" and "path" in its place',
        });
    }
    for (const [name, value] of Object.entries(step.definition.headers?.(step.spec) ?? {})) {
      const segments = [...spec, 'headers', name];
      if (/^host$/i.test(name) && !value.startsWith('${')) findings.push({ segments, message: 'this names a host' });
      if (namesCredential(name) && isLiteralCredential(value)) findings.push({ segments, message: literalCredential });
    }
  }
  const { spec, generated: _, ...labels } = test.written;
  forEachString(labels, (text, segments) => {
    if (credentialIn(text)) findings.push({ segments: [...segments], message: 'this holds a literal credential' });
  });
  if (!secrets) return findings;
  forEachString({ ...labels, spec }, (text, segments) => {
    // A short secret may be a common word: in a name it reveals nothing, but as a whole value it does.
    const least =
      segments[0] === 'spec' && !/^(target|action|op|role|kind)$/.test(String(segments.at(-1)))
        ? Math.min(8, text.length)
        : 8;
    if (holdsSecret(text, secrets, least) || segments.some((key) => holdsSecret(String(key), secrets)))
      findings.push({ segments: [...segments], message: `this holds a secret of the environment; ${useSecrets}` });
  });
  return findings;
}
