import type { ValidateFunction } from 'ajv';

export const file: ValidateFunction;
