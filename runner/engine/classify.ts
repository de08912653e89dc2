import type { Blame } from '../../kinds/kind.ts';
import type { Classification, Failure } from '../../manifest-schema/types.ts';
import { classifications } from '../../manifest-schema/vocabulary.ts';

/** What is known about a failure. The engine knows the first part; a store can add the history. */
export interface Signs {
  blame?: Blame;
  passedOnRetry?: boolean;
  sameOnRetry?: boolean;
  /** A generated test that failed on a locator, or whose sample value the target did not accept. */
  generatedAndBrittle?: boolean;
  historyFlips?: boolean;
  passedBefore?: boolean;
}

type Diagnosis = Pick<Failure, 'classification' | 'confidence' | 'evidence' | 'nextSteps'>;
type Rule = [
  applies: (signs: Signs) => unknown,
  classification: Classification,
  confidence: Failure['confidence'],
  evidence: string,
];

const rules: Rule[] = [
  [
    (signs) => signs.blame === 'environment',
    'environment-failure',
    'high',
    'the target could not be reached, or was not working',
  ],
  [
    (signs) => signs.blame === 'credentials',
    'auth-or-test-data-failure',
    'medium',
    'a login, sign-in or set-up was not accepted',
  ],
  [(signs) => signs.passedOnRetry, 'likely-flaky', 'high', 'it failed, and then passed on a retry'],
  [(signs) => signs.historyFlips, 'likely-flaky', 'medium', 'its recent verdicts go back and forth'],
  [
    (signs) => signs.generatedAndBrittle && !signs.passedBefore,
    'generated-test-weakness',
    'medium',
    'a generated test with no recorded pass failed on a locator or a sample value',
  ],
  [(signs) => signs.passedBefore, 'confirmed-regression', 'high', 'the store shows that this spec passed before'],
  [(signs) => signs.sameOnRetry, 'confirmed-regression', 'medium', 'it failed the same way on a retry'],
  [() => true, 'unknown', 'low', 'neither a retry nor a history says more'],
];

const nextSteps: Record<Classification, string[]> = {
  'environment-failure': [
    'Check the target with `verdict targets`.',
    "Check its URL in the environment's description.",
  ],
  'auth-or-test-data-failure': [
    "Check the target's credentials, and that they have not expired.",
    'Check that the data that the test needs is there.',
  ],
  'likely-flaky': [
    'Look for a race: wait for the state with `poll` or an expectation, and not with `sleep`.',
    'Look for data shared with another test.',
  ],
  'generated-test-weakness': ['Correct the locator or the sample value, or ask for `verdict review`.'],
  'confirmed-regression': [
    "Look at recent changes to the requirement's files.",
    'If the new behaviour is intended, change the test.',
  ],
  unknown: ['Compare expected and actual.', 'Run it again with `--retries 1`, to tell a flaky test from a regression.'],
};

/** The first rule that applies wins. A classification never changes a verdict. */
export function classify(signs: Signs): Diagnosis {
  const [, classification, confidence, evidence] = rules.find(([applies]) => applies(signs)) as Rule;
  return { classification, confidence, evidence: [evidence], nextSteps: nextSteps[classification] };
}

/** Classifies a failure again with its test's history. Evidence and next steps are included only if the class changes. */
export function classifyByHistory(
  classification: Classification,
  history: Pick<Signs, 'historyFlips' | 'passedBefore'>,
): Pick<Diagnosis, 'classification'> & Partial<Diagnosis> {
  const byHistory = classify(history);
  const isDisproved = classification === 'generated-test-weakness' && history.passedBefore;
  const rank = (name: Classification) => classifications.indexOf(name);
  return isDisproved || rank(byHistory.classification) < rank(classification) ? byHistory : { classification };
}
