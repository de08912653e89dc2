import type { ValidateFunction } from 'ajv';

export const projects: ValidateFunction;
export const run: ValidateFunction;
export const testForm: ValidateFunction;
export const proposal: ValidateFunction;
export const silence: ValidateFunction;
