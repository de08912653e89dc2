export const verdicts = ['passed', 'failed', 'error', 'skipped'] as const;
export type Verdict = (typeof verdicts)[number];

export const triggers = ['manual', 'push', 'deploy', 'release', 'schedule', 'startup', 'generation'] as const;
export type Trigger = (typeof triggers)[number];

/** In order of precedence: the first that applies wins. */
export const classifications = [
  'environment-failure',
  'auth-or-test-data-failure',
  'likely-flaky',
  'generated-test-weakness',
  'confirmed-regression',
  'unknown',
] as const;
export type Classification = (typeof classifications)[number];

export type Health = 'green' | 'red' | 'none';
