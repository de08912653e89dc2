import { execFile } from 'node:child_process';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import type { Variables } from '../../environments/environment.ts';

const listExports = (module: string) => `
  const exports = await import(${JSON.stringify(pathToFileURL(module).href)});
  const all = { ...exports.default, ...exports };
  const names = Object.keys(all).filter((name) => name !== 'default' && typeof all[name] === 'function');
  process.stdout.write('\\nendpoints:' + JSON.stringify(names), () => process.exit());`;

/** The names of a module's endpoints. It is loaded in a process of its own, as for a test, and nothing in it is called. */
export async function exportsOf(module: string, variables: Variables): Promise<string[]> {
  const args = ['--input-type=module', '--eval', listExports(module)];
  const { stdout } = await promisify(execFile)(process.execPath, args, { env: variables, timeout: 15_000 }).catch(
    () => {
      throw new Error('its module did not load');
    },
  );
  return JSON.parse(/^endpoints:(\[.*\])/m.exec(stdout)?.[1] ?? '[]');
}
