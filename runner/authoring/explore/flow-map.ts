import { basename, dirname, join } from 'node:path';
import { jsonIn } from '../../../environments/http/body.ts';
import { sha256 } from '../../../manifest-schema/hash.ts';
import { InvalidInput } from '../../../manifest-schema/problems.ts';
import { readText } from '../../../manifest-schema/source/source.ts';
import { saveFile } from '../../files/output.ts';
import { stringifyJson } from '../../values/json.ts';
import { fieldsOf, listOf, textIn } from '../../values/values.ts';
import { slug } from '../safety/text.ts';
import type { FlowMap } from './flow-map-format.ts';

export const flowMapEnding = '.flow-map.json';

/** Writes the map and its screenshots, one for each page in order, beside a manifest. Gives the map's path. */
export function saveFlowMap(
  map: FlowMap,
  screenshots: (Uint8Array | undefined)[],
  manifestFile: string,
  save = saveFile,
): string {
  const stem = manifestFile.replace(/\.(ya?ml|json)$/i, '');
  const folder = `${basename(stem)}.screenshots`;
  const pages = map.pages.map((page, index) => {
    const png = screenshots[index];
    if (!png) return page;
    const screenshot = `${folder}/${slug(page.path).slice(0, 40) || 'home'}-${sha256(map.target + page.path).slice(0, 6)}.png`;
    save(join(dirname(stem), screenshot), png);
    return { ...page, screenshot };
  });
  save(stem + flowMapEnding, `${stringifyJson({ ...map, pages }, 2)}\n`);
  return stem + flowMapEnding;
}

function readFlowMap(file: string) {
  const map = fieldsOf(jsonIn(readText(file), 'flow map'));
  if (map.format !== 'verdict-flow-map')
    throw new InvalidInput([{ file, message: 'this is not a flow map; "verdict explore" writes one' }]);
  return map;
}

export const pathsInFlowMap = (file: string) => listOf(readFlowMap(file).pages).map(({ path }) => textIn(path));

/** A line for each page of a saved map. Throws `InvalidInput`. */
export function describeFlowMap(file: string): string[] {
  const map = readFlowMap(file);
  const withoutEmpty = (key: string, value: unknown) =>
    key === 'screenshot' || (Array.isArray(value) && value.length === 0) ? undefined : value;
  return listOf(map.pages).map((page) => `- on ${map.target}: ${stringifyJson(page, 0, withoutEmpty)}`);
}
