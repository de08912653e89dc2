/** A model's text is data. What it writes gets no more trust than these checks give it. */

import { isHttp, isOn } from '../../../environments/addresses.ts';
import type { Environment } from '../../../environments/environment.ts';
import { lackOfKey } from '../../../environments/resolver.ts';
import { targetValue } from '../../../environments/target-values.ts';
import { placeholdersIn, placeholderText } from '../../../manifest-schema/placeholders.ts';
import { type Finding, InvalidInput, pathText } from '../../../manifest-schema/problems.ts';
import { scopes } from '../../../manifest-schema/scopes.ts';
import { addressesOf } from '../../../manifest-schema/tests.ts';
import type { Step, Test } from '../../../manifest-schema/types.ts';
import { planTests } from '../../engine/plan.ts';
import { lackOfTarget } from '../../engine/skips.ts';
import { forEachString, isObject } from '../../values/values.ts';
import { checkedTests } from '../writer/drafts.ts';
import type { SharedParts } from '../writer/shared-parts.ts';
import { literalCredentialsIn } from './literals.ts';
import { secretsOf } from './portability.ts';

/** A model's test, valid and fit for this environment. It is not yet held back. Throws `InvalidInput`. */
export async function checkedModelTest(written: unknown, environment: Environment, own?: SharedParts): Promise<Test> {
  const secrets = secretsOf(environment);
  // A model may not set `generated`, which the writer adds, or `required`, which only a person decides.
  const unmarked = isObject(written) ? { ...written, generated: undefined, required: undefined } : written;
  if (isObject(written) && written.cases !== undefined) throw new InvalidInput('write one test, without "cases"');
  const readFile = () => {
    throw new Error('only a person may have a test send a file');
  };
  const [test] = (await checkedTests([unmarked], environment.registry, secrets, { readFile, own })) as [Test];
  const findings: Finding[] = test.steps.flatMap((step) =>
    problemsIn(step, environment).map((found) => ({
      ...found,
      segments: [...step.path, 'spec', ...found.segments],
    })),
  );
  findings.push(...literalCredentialsIn(test));
  if (findings.length > 0) {
    throw new InvalidInput(
      findings.map(({ segments, message }) => ({
        path: pathText(['tests', 0, ...segments]),
        message: secrets.redact(message),
      })),
    );
  }
  // This throws for a target of the wrong type.
  planTests({ tests: [] }, [{ ...test, enabled: true }], environment);
  return test;
}

function problemsIn(step: Step, environment: Environment): Finding[] {
  const { targets } = environment;
  const findings: Finding[] = [];
  const addresses = addressesOf(step);
  const names = [...new Set(addresses.map(({ target = '' }) => target))];
  for (const name of names)
    if (!targets.has(name)) findings.push({ segments: ['target'], message: lackOfTarget(name, environment).reason });
  for (const address of addresses) {
    if (address.url !== undefined || /^\$\{[^}]*\}$/.test(address.path ?? ''))
      findings.push({ segments: [], message: 'an address is a "path" that starts with /' });
  }
  const mayGoTo = (owner: string, name: string) => {
    const [from, to] = [targets.get(owner), targets.get(name)];
    return owner === name || Boolean(from && to && isHttp(to.url) && isOn(from, new URL(to.url)));
  };

  forEachString(step.spec, (text, at) => {
    const segments = [...at];
    for (const placeholder of placeholdersIn(text)) {
      const { scope, key } = placeholder;
      if (scopes.has(scope)) continue;
      const entry = targetValue(placeholder, environment);
      const owner = targets.get(scope);
      if (!entry && !owner?.unset.has(key))
        findings.push({ segments, message: (owner ? lackOfKey(owner, key) : lackOfTarget(scope, environment)).reason });
      else if ((!entry || entry.secret) && !names.every((name) => mayGoTo(scope, name)))
        findings.push({
          segments,
          message: `${placeholderText(placeholder)} is a secret of another target, and cannot be sent to this one`,
        });
    }
  });
  return findings;
}
