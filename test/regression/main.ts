/** Explores, generates and reviews on the sample with a real model. See docs/sample-application.md. */
import { existsSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { parse, stringify } from 'yaml';
import { startTracker } from '../../fixtures/tracker/index.ts';

const root = join(import.meta.dirname, '../..');
const all = ['native', 'aria', 'plain', 'random'];
const variants = process.argv.length > 2 ? process.argv.slice(2) : all;
const { MODEL_URL: url, MODEL_NAME: model, MODEL_KEY: key, MODEL_PROTOCOL: protocol = 'openai' } = process.env;
if (!url || !model || variants.some((name) => !all.includes(name))) {
  console.error(`This needs a model: set MODEL_URL, MODEL_NAME and, if it takes one, MODEL_KEY.
MODEL_PROTOCOL is openai (the default), openai-responses or anthropic. The variants are ${all.join(', ')}.`);
  process.exit(2);
}
const secret = '${env.MODEL_KEY}';
const auth =
  protocol === 'anthropic' ? { headers: { 'x-api-key': secret } } : { auth: { type: 'bearer', token: secret } };
const llm = { type: 'agent', protocol, url: '${env.MODEL_URL}', model, ...(key && auth) };
const { app, api } = parse(readFileSync(join(root, 'fixtures/verdict.env.yaml'), 'utf8')).targets;
const useCases = ['The page /issues?q=export lists issues with that word in their title, and no others'];
const manifest = {
  project: 'tracker',
  requirements: { SEARCH: { title: 'Members search issues', useCases } },
  tests: [],
};

async function measure(widgets) {
  const cwd = mkdtempSync(join(tmpdir(), `verdict-regression-${widgets}-`));
  console.error(`${widgets}: working in ${cwd}`);
  writeFileSync(join(cwd, 'verdict.yaml'), stringify(manifest));
  writeFileSync(join(cwd, 'verdict.env.yaml'), stringify({ name: 'local', targets: { app, api, llm } }));
  const tracker = await startTracker({ widgets, seed: 1 });
  const options = { cwd, env: tracker.variables, stdout: 2, stderr: 2, reject: false };
  const verdict = async (line) =>
    (await execa(process.execPath, [join(root, 'bin/verdict.js'), ...line.split(' ')], options)).exitCode;
  const keysIn = (file, wanted) =>
    existsSync(join(cwd, file))
      ? JSON.parse(readFileSync(join(cwd, file), 'utf8')).results.flatMap((it) => (it.verdict === wanted ? it.key : []))
      : [];
  try {
    const explore = await verdict('explore --out verdict.yaml');
    const generate = await verdict('generate requirement SEARCH --model llm --apply -o first.json');
    await verdict('run --requirement SEARCH -o reviewed.json');
    tracker.faults.add('search-ignored');
    await verdict('run --requirement SEARCH -o control.json');
    const passed = keysIn('reviewed.json', 'passed');
    const caught = keysIn('control.json', 'failed').filter((name) => passed.includes(name)).length;
    return {
      ...{ variant: widgets, 'explore exit': explore, 'generate exit': generate },
      ...{ 'passed at first': keysIn('first.json', 'passed').length, 'after review': passed.length },
      ...{ 'red in the control': caught, ok: explore === 0 && generate === 0 && caught > 0 },
    };
  } finally {
    await tracker.close();
  }
}

await execa(process.execPath, [join(root, 'runner/build/setup.mjs'), 'demo'], { stdio: 'inherit' });
const rows = [];
for (const variant of variants) rows.push(await measure(variant));
console.table(rows);
process.exitCode = rows.every(({ ok }) => ok) ? 0 : 1;
