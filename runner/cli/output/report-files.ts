import { dirname, resolve } from 'node:path';
import { InvalidArgumentError, Option } from 'commander';
import type { Results } from '../../../manifest-schema/types.ts';
import { writeOutput } from '../../files/output.ts';
import { print } from './terminal.ts';

/** Only a format that is asked for is loaded. `folders` are where screenshots' paths may start. */
const renderers = {
  junit: async (document) => (await import('../../reports/junit.ts')).renderJunit(document),
  markdown: async (document) => (await import('../../reports/markdown.ts')).renderMarkdown(document),
  html: async (document, folders) => {
    const { evidenceFiles } = await import('../../store/evidence-files.ts');
    return (await import('../../reports/html/report.tsx')).renderHtml(document, evidenceFiles(document, folders));
  },
  sarif: async (document) => (await import('../../reports/sarif.ts')).renderSarif(document),
  github: async (document) => (await import('../../reports/github.ts')).renderGithub(document),
} satisfies Record<string, (document: Results, folders: string[]) => Promise<string>>;

export interface ReportFile {
  format: keyof typeof renderers;
  /** `-` is standard output. */
  file: string;
}

const formats = Object.keys(renderers).join(', ');

export const reportOption = () =>
  new Option('--report <format=file>', `write a report (${formats}); repeatable`).argParser(addReport);

function addReport(text: string, earlier: ReportFile[] = []): ReportFile[] {
  const [, format = '', file = ''] = /^([^=]*)=(.+)$/s.exec(text) ?? [];
  if (!Object.hasOwn(renderers, format))
    throw new InvalidArgumentError(`Write it as FORMAT=FILE, where the format is one of ${formats}.`);
  if (earlier.some((report) => resolve(report.file) === resolve(file)))
    throw new InvalidArgumentError('Another report is written to that file.');
  return [...earlier, { format: format as ReportFile['format'], file }];
}

/** Writes every report that can be written, and then throws for the first that could not. */
export async function writeReports(document: Results, reports: ReportFile[] = [], resultsFiles: string[] = []) {
  const folders = ['.', ...resultsFiles.map(dirname)];
  const failures: unknown[] = [];
  for (const { format, file } of reports) {
    const render: (document: Results, folders: string[]) => Promise<string> = renderers[format];
    await render(document, folders)
      .then((text) => (file === '-' ? print(text) : writeOutput(file, text)))
      .catch((error) => failures.push(error));
  }
  if (failures.length > 0) throw failures[0];
}
