import { isAbsolute } from 'node:path';

/** Any other name in `plugins` is a package's. */
export const isPluginPath = (plugin: string) => plugin.startsWith('.') || isAbsolute(plugin);
