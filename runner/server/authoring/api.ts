/**
 * What the Status page and the authoring routes tell each other. Each route takes SCOPE, as in ../api.ts.
 *
 *   GET    /api/authoring/choices?requirement=R    Choices
 *   POST   /api/authoring/yaml                     TestForm → {yaml}
 *   POST   /api/authoring/trials                   TestForm → Trial
 *   POST   /api/authoring/tests                    TestForm → Written
 *   POST   /api/authoring/proposals                {requirement, model} → Offer
 *   POST   /api/authoring/proposals/:id/approval   Written
 *   DELETE /api/authoring/proposals/:id
 *   POST   /api/authoring/reviews/:id              Offer, once the review has ended; leaving early cancels it
 *
 * An invalid test is a 400 with `{error, problems: FormProblem[]}`.
 */
import type { KindForm } from '../../../kinds/definition.ts';
import type { TestResult } from '../../../manifest-schema/types.ts';
import type { ServerFormats } from '../formats.ts';

export interface KindChoice extends KindForm {
  name: string;
  subject: string[];
  /** The targets that a test of it may name, the likeliest first. */
  targets: string[];
}

export interface Choices {
  targets: { name: string; type: string; isModel: boolean }[];
  kinds: KindChoice[];
  /** Whether each takes a value. */
  operators: Record<string, boolean>;
  /** Absent if the manifest does not list the requirement. */
  useCases?: string[];
}

/** A test as it was typed. */
export type TestForm = ServerFormats['testForm'];

export interface FormProblem {
  /** A place in the test, as in `fields`; empty for the test as a whole. */
  path: string;
  message: string;
}

export interface Trial {
  result: TestResult;
  /** Screenshots as `data:` URLs, by hash. */
  images: Record<string, string>;
}

/** A model's tests, waiting for approval. */
export interface Offer {
  /** Absent if they would change nothing. */
  id?: string;
  diff: string;
  /** What the diff does not show: the tests that were left out, and why. */
  notes: string[];
}

export interface Written {
  keys: string[];
  files: string[];
  runId?: string;
  /** Under `--fleet`, the review that follows the run. */
  reviewId?: string;
  notes: string[];
}
