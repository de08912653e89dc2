import { dirname, isAbsolute, join } from 'node:path';
import { type Finding, InvalidInput } from '../../manifest-schema/problems.ts';
import { readText, Source } from '../../manifest-schema/source/source.ts';
import type { PathSegments } from '../../manifest-schema/types.ts';
import { isObject } from '../values/values.ts';

/** Reads `projects: [{manifest, env}]`, whose paths are relative to the file. Throws `InvalidInput`. */
export async function loadProjectsFile(file: string): Promise<{ paths: string[]; env: string }[]> {
  const source = new Source(file, readText(file));
  const { value } = await source.parse();
  const findings: Finding[] = [];
  const fieldsOf = (fields: unknown, known: string[], segments: PathSegments) => {
    for (const key of Object.keys(isObject(fields) ? fields : {}).filter((name) => !known.includes(name)))
      findings.push({
        segments: [...segments, key],
        atKey: true,
        message: `unknown key "${key}"; expected ${known.join(', ')}`,
      });
    return isObject(fields) ? fields : {};
  };
  const pathOf = (path: unknown, segments: PathSegments) => {
    if (typeof path === 'string' && path) return isAbsolute(path) ? path : join(dirname(file), path);
    findings.push({ segments, message: `"${segments[2]}" must be a path` });
    return '';
  };

  const { projects } = fieldsOf(value, ['projects'], []);
  const entries = Array.isArray(projects) ? projects : [];
  if (entries.length === 0)
    findings.push({ segments: [], message: '"projects" must list pairs of "manifest" and "env"' });
  const pairs = entries.map((entry, index) => {
    const { manifest, env } = fieldsOf(entry, ['manifest', 'env'], ['projects', index]);
    const manifests = Array.isArray(manifest) && manifest.length > 0 ? manifest : [manifest];
    return {
      paths: manifests.map((path) => pathOf(path, ['projects', index, 'manifest'])),
      env: pathOf(env, ['projects', index, 'env']),
    };
  });
  if (findings.length > 0) throw new InvalidInput(findings.map((finding) => source.problem(finding)));
  return pairs;
}
