/** Reads the fields of a collection, which may be of any type. */
import type { Fields } from '../../values/values.ts';
import { isPrimitive } from './script/values.ts';

export const isOn = ({ disabled, enabled }: Fields) => disabled !== true && enabled !== false;
export const plainText = (value: unknown) =>
  (value === undefined || value === null ? '' : isPrimitive(value) ? String(value) : JSON.stringify(value)).replaceAll(
    '\0',
    '',
  );
