import type { ValidateFunction } from 'ajv';
import type { Shape } from '../source/raw-scalar.ts';

export const shape: Shape;
export const file: ValidateFunction;
