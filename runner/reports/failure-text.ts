import type { TestResult } from '../../manifest-schema/types.ts';
import { renderFailure } from './terminal/failure.ts';
import { styleOf } from './terminal/style.ts';

const plain = styleOf(false);

/** A failure as the terminal lays it out, without colour. Its only control character is the line feed. */
export const failureText = (result: TestResult) => renderFailure([result], plain).trimEnd();
