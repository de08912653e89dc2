import type { Specs } from '../../manifest-schema/types.ts';
import type { OpenKind } from '../kind.ts';

export const open: OpenKind<Specs['browser']> = () => ({
  observe: () => Promise.reject(new Error('browser steps are not implemented yet')),
});
