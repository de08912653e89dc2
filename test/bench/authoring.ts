import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { startTracker } from '../../fixtures/tracker/index.ts';
import { loadManifest } from '../../runner/index.ts';
import { apiDocumentOf } from '../support/api-documents.ts';
import { expectExit, figure, interleave, row, scratch, table, verdict, write } from './measure.ts';

export async function benchAuthoring(): Promise<void> {
  await benchOpenApi();
  await benchExplorer();
}

async function benchOpenApi() {
  table('Tests from an OpenAPI document', 'Operations', 'New manifest', 'Again, unchanged', 'Manifest');
  for (const operations of [50, 500, 5000]) {
    const out = join(scratch, `api-${operations}.yaml`);
    const document = write(`openapi-${operations}.json`, apiDocumentOf(operations));
    const again = () => verdict('generate', 'openapi', document, '--project', 'bench', '--out', out);
    const fresh = () => {
      rmSync(out, { force: true });
      return again();
    };
    const timings = await interleave([fresh, again], 3);
    row(operations, ...timings.map(figure), `${Math.round(readFileSync(out).length / 1024)} KiB`);
  }
}

async function benchExplorer() {
  const headings = [
    'Pages',
    'Forms',
    'Inputs',
    'Tests',
    'By role or label',
    'By text',
    'By CSS',
    'Passed',
    'Harm',
    'Time',
  ];
  table("The explorer on the sample tracker's widgets", 'Variant', ...headings);
  const variants = [['native'], ['aria'], ['plain'], ['random', 1], ['random', 2], ['random', 3]];
  for (const [widgets, seed] of variants) {
    const tracker = await startTracker({ widgets, seed });
    try {
      const name = `${widgets}${seed ?? ''}`;
      const environment = write(
        `${name}.env.yaml`,
        readFileSync(join(import.meta.dirname, '../../fixtures/verdict.env.yaml'), 'utf8').replace(
          /\$\{env\.(\w+)\}/g,
          (_, variable) => tracker.variables[variable],
        ),
      );
      const [out, results] = [`${name}.yaml`, `${name}.results.json`].map((file) => join(scratch, file));
      const { seconds } = await expectExit(
        verdict('explore', '--env', environment, '--project', 'bench', '--out', out),
        0,
      );
      await expectExit(verdict('run', out, '--env', environment, '--output', results), 0);

      const { pages } = JSON.parse(readFileSync(join(scratch, `${name}.flow-map.json`), 'utf8'));
      const { summary } = JSON.parse(readFileSync(results, 'utf8'));
      const forms = pages.flatMap((page) => page.forms);
      const elements = (await loadManifest(out)).tests.flatMap(({ spec }) =>
        spec.steps.flatMap((step) => step.element ?? []),
      );
      const by = (...ways) => elements.filter((element) => ways.some((way) => way in element)).length;
      row(
        seed ? `${widgets}, seed ${seed}` : widgets,
        ...[pages.length, forms.length, forms.flatMap((form) => form.inputs).length, summary.total],
        ...[by('role', 'label'), by('text'), by('css'), summary.passed],
        tracker.actions.filter((action) => action !== 'POST /sign-in').length,
        `${seconds.toFixed(1)} s`,
      );
    } finally {
      await tracker.close();
    }
  }
}
