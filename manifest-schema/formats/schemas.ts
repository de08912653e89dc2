import type { Registry } from '../../kinds/definition.ts';
import { environmentSchema } from './environment.ts';
import { manifestSchema } from './manifest.ts';

export type Definitions = Pick<Registry, 'kinds' | 'targetTypes' | 'channels'>;
export type Schemas = ReturnType<Registry['schemas']>;

export const schemasOf = ({ kinds, targetTypes, channels }: Definitions) =>
  ({
    manifest: manifestSchema([...kinds.values()]),
    environment: environmentSchema([...targetTypes.values()], channels),
  }) as Schemas;
