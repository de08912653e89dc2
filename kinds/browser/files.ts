/** The steps that hand a file to a page, or take one from it. */
import { Name, Schema } from '../../manifest-schema/formats/parts.ts';
import { element } from './element-format.ts';
import { capturedName, defineStep } from './step-definition.ts';
import { quote } from './step-failure.ts';

const file = Schema<string | string[]>({
  type: ['string', 'array'],
  items: Name(),
  minLength: 1,
  minItems: 1,
  description: 'A file beside the manifest, or a list of them.',
});

export const fileSteps = [
  defineStep({
    action: 'upload',
    fields: { element, file },
    role: 'action',
    files: ({ file }) =>
      Array.isArray(file) ? file.map((name, index) => ({ at: ['file', index], name })) : [{ at: ['file'], name: file }],
    describe: ({ file }, element) => [[file].flat().map(quote).join(', '), `to ${element}`],
    perform: async ({ element, file }, timer, browser) =>
      (await import('./transfers.ts')).upload(element, [file].flat(), timer, browser),
  }),

  defineStep({
    action: 'download',
    fields: { element, as: capturedName },
    role: 'action',
    describe: ({ as }, element) => [element, `as ${as}`],
    async perform({ element, as }, timer, { context }) {
      context.captured[as] = await (await import('./transfers.ts')).download(element, timer);
    },
  }),
];
