import { serve } from '../../support/servers.ts';
import { folderWith } from '../../support/verdict.ts';
import { textIn } from './support.ts';

export const args = ['explore', '--project', 'p', '--out', 'verdict.yaml'];
export const mapIn = (cwd) => JSON.parse(textIn(cwd, 'verdict.flow-map.json'));
export const folderFor = (app) =>
  folderWith({ 'verdict.env.yaml': { name: 'test', targets: { app: { type: 'http', ...app } } } });

/** A site of these pages, by path. A function answers for itself. */
export const siteOf = (pages) =>
  serve(({ path, url }, response) => {
    const page = pages[path] ?? pages['*'];
    if (typeof page === 'function') return void page(response, url);
    response
      .writeHead(page ? 200 : 404, { 'content-type': path.endsWith('.js') ? 'text/javascript' : 'text/html' })
      .end(page);
  });
