/** The build writes the JavaScript beside these declarations, from the formats. */
import type { ValidateFunction } from 'ajv';

/** Checks a file but for its tests, which are checked one by one. */
export const manifest: ValidateFunction;
export const environment: ValidateFunction;
export const test: ValidateFunction;
export const step: ValidateFunction;
export const browserStep: ValidateFunction;
export const use: ValidateFunction;
export const cases: ValidateFunction;
