import { statSync } from 'node:fs';
import { join } from 'node:path';
import { runOf } from '../support/documents.ts';
import { figure, interleave, row, scratch, table, verdict, write } from './measure.ts';

const formats = ['junit', 'sarif', 'markdown', 'github', 'html'];

function resultOf(index, fails) {
  const requirement = `REQ-${index % 100}`;
  const status = { path: 'status', op: 'equals', value: 200, passed: true, actual: 200 };
  const base = { requirement, name: `Item ${index} can be read` };
  if (!fails) return { ...base, verdict: 'passed', assertions: [status] };
  const message = `body.id should equal ${index}, but is "${index}"`;
  const source = {
    file: 'verdict.yaml',
    line: 10 * index + 9,
    column: 13,
    text: `        - { path: body.id, op: equals, value: ${index} }`,
  };
  const url = `http://127.0.0.1:3000/items/${index}`;
  const subject = {
    ok: true,
    status: 200,
    headers: { 'content-type': 'application/json' },
    body: { id: `${index}` },
    url,
  };
  const values = { value: index, actual: `${index}` };
  return {
    ...{ ...base, verdict: 'failed', message, source, subject },
    assertions: [status, { path: 'body.id', op: 'equals', passed: false, ...values, message, source }],
    failure: {
      ...{ classification: 'unknown', confidence: 'low', evidence: ['neither a retry nor a history says more'] },
      ...{
        rerun: `verdict run --key items.${index}`,
        call: `GET api /items/${index} → 200 in 5 ms`,
        curl: `curl ${url}`,
      },
      ...{
        expected: values.value,
        actual: values.actual,
        request: { method: 'GET', url, headers: {} },
        response: subject,
      },
    },
  };
}

/** `verdict report` as a whole process, reading the saved run included. */
export async function benchReports(): Promise<void> {
  table('Reports: time, peak memory and size', 'Results', ...formats);
  for (const count of [1000, 10_000]) {
    for (const fails of [false, true]) {
      const tests = Array.from({ length: count }, (_, index) => [`items.${index}`, resultOf(index, fails)]);
      const file = write('reports/results.json', runOf(Object.fromEntries(tests)));
      const outputOf = (format) => join(scratch, 'reports', format);
      const sides = formats.map((format) => () => verdict('report', file, '--report', `${format}=${outputOf(format)}`));
      const cells = (await interleave(sides, 5)).map(
        (timing, index) => `${figure(timing)}, ${Math.ceil(statSync(outputOf(formats[index])).size / 1024)} KiB`,
      );
      row(`${count.toLocaleString('en')}, all ${fails ? 'failing' : 'passing'}`, ...cells);
    }
  }
}
