import type { StepResult } from '../../../manifest-schema/types.ts';
import type { StepContext } from '../../kind.ts';
import type { PageSession } from '../session.ts';

export const recorderOf = (_context: StepContext) => ({ async addStep(_result: StepResult, _session: PageSession) {} });
