import type { ValidateFunction } from 'ajv';
import type { Shape } from '../source/as-typed.ts';

export const shape: Shape;
export const file: ValidateFunction;
