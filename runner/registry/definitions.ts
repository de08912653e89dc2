import { builtInKinds } from '../../kinds/built-in.ts';
import type { KindDefinition, TargetDefinition } from '../../kinds/definition.ts';
import type { Definitions } from '../../manifest-schema/formats/schemas.ts';
import { channels } from '../alerts/channels.ts';

const byName = <T>(all: { name: string }[]) => new Map(all.map((one) => [one.name, one as T]));

/** These are kept apart from `builtIn`, because the build reads them to make the validators that it imports. */
export const definitions: Definitions = {
  kinds: byName<KindDefinition>(builtInKinds.kinds),
  targetTypes: byName<TargetDefinition>(builtInKinds.targetTypes),
  channels,
};
