import { describe, expect } from 'vitest';
import { cases, soon } from './cases.ts';
import { sees } from './run.ts';
import { after, reply } from './site.ts';

const click = (element, more = {}) => ({ action: 'click', element, ...more });
const type = (element, text, more = {}) => ({ action: 'type', element, text, ...more });
const popup = (more = {}) => click('#go', { popup: true, ...more });
const linkTo = (path) => `<p>Opener</p><a id=go target=_blank href="${path}">Go</a>`;
const asking = (path) => `<button id=go onclick="fetch('${path}', {method: 'POST'})">Go</button>`;
const response = (path, more = {}) => ({ action: 'expectResponse', path, ...more });
const download = (more = {}) => ({ action: 'download', element: '#go', as: 'file', ...more });
/** For a step that is meant to run out of time only after its click, which is slow on a busy machine. */
const afterClick = { timeoutMs: 2500 };
const accessible = (more = {}) => ({ action: 'expectAccessible', ...more });
const sound = '<html lang=en><title>A page</title><h1>Heading</h1>';
const attachment = { 'content-disposition': 'attachment; filename=a.txt' };

const { passes, fails, errs } = cases({
  '/next': '<title>Next</title><p>Next page',
  '/hop': reply(302, '', { location: '/next' }),
  '/down': reply(500, 'Down'),
  '/throws': '<p>Shown<script>oops()</script>',
  '/no-bundle': '<script src=/missing.js></script>',
  '/consent': `<button onclick="opener.document.body.append('Granted'); window.close()">Allow</button>`,
  '/api/saved': after(100, reply(201, '{"id":7}', { 'content-type': 'application/json' })),
  '/text': reply(200, 'héllo', attachment),
  '/bytes': reply(200, Buffer.from([255, 254, 0]), attachment),
  '/huge': reply(200, Buffer.alloc(33 * 1024 * 1024), attachment),
  '/framed': `${sound}<button id=inner></button>`,
});

describe('keys and the mouse', () => {
  passes(
    'type sends each key, after what a field holds, and clicks an editor',
    `<input id=a value=x onkeydown="out.append(event.key)"><p id=out></p>
     <div id=editor onclick="keys.focus()">Editor</div><textarea id=keys></textarea>`,
    [
      type('#a', 'ab'),
      sees('ab'),
      { action: 'expectValue', element: '#a', value: 'xab' },
      type('#editor', 'é\n2'),
      { action: 'expectValue', element: '#keys', value: 'é\n2' },
    ],
  );
  errs('type needs something that takes keys', '<input autofocus><p id=a>Text', [type('#a', 'x')], 'does not take');
  errs('type refuses a read-only field', '<input id=a readonly>', [type('#a', 'x')], 'read-only');
  passes(
    'click takes a button, modifiers and the answer to a prompt',
    `<p id=a oncontextmenu="out.append('menu ')" onclick="out.append(event.shiftKey + ' ' + prompt('Name?'))">A<p id=out>`,
    [click('#a', { button: 'right' }), click('#a', { modifiers: ['Shift'], promptText: 'Ada' }), sees('menu true Ada')],
  );
  passes(
    'drag does HTML drag and drop, to a zone that appears and is far away',
    `<p id=a draggable=true ondragstart="event.dataTransfer.setData('text', 'Card'); zone.hidden = false">A</p>
     <p id=zone hidden style="margin-top: 2000px" ondragover="return false"
        ondrop="this.append(event.dataTransfer.getData('text')); return false">Got `,
    [{ action: 'drag', element: '#a', to: '#zone' }, sees('Got Card')],
  );
  passes(
    'drag moves in steps, to the part of a canvas that is in view',
    `<p id=a onpointerdown="moves = 0">A</p><p id=out></p><div style="overflow: auto; width: 200px; height: 200px">
     <div id=canvas style="width: 5000px; height: 5000px" onpointerup="out.append(moves > 5 ? 'Dropped' : 'Jumped')"></div></div>
     <script>onpointermove = () => window.moves++</script>`,
    [{ action: 'drag', element: '#a', to: '#canvas' }, sees('Dropped')],
  );
  errs(
    'drag names a missing destination',
    '<p id=a>A',
    [{ action: 'drag', element: '#a', to: '#b', timeoutMs: 2000 }],
    'at #b',
  );
  passes(
    'scroll reaches the end of a list',
    `<p style="height: 3000px">List</p><div id=end></div>
     <script>new IntersectionObserver(([e]) => e.isIntersecting && end.after('More')).observe(end)</script>`,
    [{ action: 'scroll', element: '#end' }, sees('More')],
  );
});

describe('windows', () => {
  passes('steps work in a pop-up until it is closed', linkTo('/hop'), [
    popup(),
    sees('Next page'),
    { action: 'closePage' },
    sees('Opener'),
  ]);
  passes(
    'a pop-up that closes itself returns to its opener',
    `<button id=go onclick="window.open('/consent')">Go</button>`,
    [popup(), click('button'), sees('Granted')],
  );
  passes(
    'a pop-up may be written by its opener',
    `<button id=go onclick="window.open().document.write('Written')">Go</button>`,
    [popup(), sees('Written')],
  );
  fails('a pop-up that answers 404', linkTo('/nowhere'), [popup(), { action: 'closePage' }], 'answered 404');
  fails('a pop-up that answers 500', linkTo('/down'), { failedRequests: 'record', steps: [popup()] }, 'answered 500');
  fails('a pop-up that never opens', '<p id=go>Go', [popup(afterClick)], 'no window opened');
  fails(
    'a pop-up with no bundle',
    linkTo('/no-bundle'),
    [popup(), { action: 'expectHidden', element: 'p', timeoutMs: 2000 }],
    'missing.js',
  );
  fails(
    "a pop-up's console",
    linkTo('/throws'),
    { consoleErrors: 'fail', steps: [popup(), sees('Shown'), { action: 'closePage' }] },
    'oops',
  );
  errs('closePage needs a pop-up', '<p>A', [{ action: 'closePage' }], 'no pop-up is open');
  passes('back, to another document and within one', `<a id=go href=/next>Go</a><a id=part href=#part>Part</a>`, [
    click('#part'),
    click('#go'),
    sees('Next page'),
    { action: 'back' },
    { action: 'expectUrl', contains: '#part' },
    { action: 'back' },
    { action: 'expectUrl', pattern: '\\d$' },
  ]);
  errs('back needs a history', '<p>A', [{ action: 'back' }], 'no page to go back to');
  fails(
    'back does not hide an error page',
    '<a id=go href=/nowhere>Go</a>',
    [click('#go'), { action: 'back' }],
    'answered 404',
  );
});

describe('downloads', () => {
  passes('a text, also from a new window', linkTo('/text'), {
    steps: [download()],
    assertions: [
      'captured.file.filename equals a.txt',
      'captured.file.size equals 6',
      'captured.file.text equals héllo',
    ],
  });
  passes('bytes have no text', '<a id=go href=/bytes>Go</a>', [download()], ({ subject }) =>
    expect(Object.keys(subject.captured.file)).toEqual(['filename', 'size', 'sha256']),
  );
  fails('a missing file', '<a id=go download href=/nowhere>Go</a>', [download()], 'the download of');
  fails('an error page', '<a id=go href=/down>Go</a>', [download()], 'answered 500');
  fails('no download', '<p id=go>Go', [download(afterClick)], 'no download started');
  errs('too large a file', '<a id=go href=/huge>Go</a>', [download({ timeoutMs: 20_000 })], 'past the limit');
});

describe('attributes and values', () => {
  const attribute = (name, value, more = {}) => ({ action: 'expectAttribute', element: '#a', name, value, ...more });
  passes('are expected and read', '<input id=a data-n=007 value=b required>', {
    steps: [
      attribute('required', ''),
      { action: 'readAttribute', element: '#a', name: 'data-n', as: 'n' },
      { action: 'readValue', element: '#a', as: 'v' },
      attribute('data-n', '${captured.n}'),
    ],
    assertions: ['captured.v equals b'],
  });
  fails('another value', '<p id=a title=Ab>A', [attribute('title', 'ab', soon)], 'its title is "Ab"');
  fails('a missing attribute is not empty', '<p id=a>A', [attribute('title', '', soon)], 'has no attribute');
  passes(
    "a password field's value is a secret",
    '<input id=a type=password value=plum-orchard-41>',
    [{ action: 'readValue', element: '#a', as: 'v' }],
    (result) => {
      expect(result.subject.captured.v).toBe('[redacted]');
    },
  );
});

describe('expectResponse', () => {
  passes('waits for one, and captures it', asking('/api/saved?x=1'), {
    steps: [click('#go'), response('/api/*', { method: 'post', as: 'saved' })],
    assertions: [
      'captured.saved.body.id equals 7',
      'captured.saved.status equals 201',
      'captured.saved.method equals POST',
    ],
  });
  fails(
    'sees none from before the last action',
    `${asking('/api/saved')}<p>A`,
    [click('#go'), response('/api/saved'), click('p'), response('/api/saved', soon)],
    'step 5',
  );
  fails(
    'a 404 will not do',
    asking('/nowhere'),
    [click('#go'), response('/nowhere', { timeoutMs: 2000 })],
    'POST /nowhere → 404',
  );
  passes('a 5xx that it names is no failure', asking('/down'), {
    consoleErrors: 'fail',
    steps: [click('#go'), { action: 'sleep', ms: 200 }, response('/down', { status: 500 })],
  });
  fails(
    'the same 5xx after the next action is one',
    asking('/down'),
    [click('#go'), response('/down', { status: 500 }), click('#go')],
    'answered 500',
  );
});

describe('expectAccessible', () => {
  passes(
    'a sound page, under a strict policy',
    reply(200, `<!doctype html>${sound}`, { 'content-security-policy': "default-src 'none'" }),
    [accessible()],
  );
  fails(
    'shows each violation with its element, in frames too',
    `${sound}<button id=outer></button><iframe title=F src=/framed></iframe><iframe title=S sandbox src=/next></iframe>`,
    [accessible(soon)],
    ({ message }) => {
      expect(message).toContain('button-name (critical) at #outer');
      expect(message).toContain('>> #inner');
    },
  );
  passes('element and ignore narrow it', `${sound}<p id=fine>Fine</p><button id=b></button>`, [
    accessible({ element: '#fine' }),
    accessible({ ignore: ['button-name'] }),
    accessible({ ignore: ['#b'] }),
  ]);
  fails('impact widens it', sound, [accessible({ impact: 'moderate', ...soon })], 'region');
  fails('a blank page', '<html lang=en><title>A</title>', [accessible(soon)], 'shows nothing');
  errs('an unknown rule', sound, [accessible({ ignore: ['colour-contrast'] })], 'color-contrast');
  errs('a missing element', sound, [accessible({ element: '#none', ...soon })], 'not found');
});
