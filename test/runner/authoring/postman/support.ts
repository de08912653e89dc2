import { convertSuite } from '../../../../runner/authoring/convert/convert.ts';
import { suiteOf } from '../../../../runner/authoring/postman/collection.ts';
import { scripted } from './idioms.ts';

export const folders = { collection: '.', manifest: '.' };
export const request = (script, url = 'http://shop/a', listen = 'test') => ({
  name: 'A',
  request: url,
  event: [scripted(listen, script)],
});
export const suite = (...item) => suiteOf({ item }, {}, folders);
export const drafts = async (...item) =>
  (await convertSuite(suite(...item), { target: 'api', folder: '.', enable: true })).drafts;

export const named = (name, script = '', method = 'GET') => ({
  ...request(script, { method, url: `http://shop/${name}` }),
  name,
});
