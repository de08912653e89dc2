import { readdirSync } from 'node:fs';
import Ajv from 'ajv';
import { SMTPServer } from 'smtp-server';
import { expect, it } from 'vitest';
import { certificates } from '../../support/certificates.ts';
import { listen, serve } from '../../support/servers.ts';
import { folderWith, projectWith, testOf, verdict } from '../../support/verdict.ts';

const password = 'correct-horse-9';
const email = (url, to = ['ops@example.com']) => ({ type: 'email', url, from: 'Verdict <verdict@example.com>', to });

/** It rejects the recipient `550@…` with that code. */
async function mailServer(options = {}) {
  const seen = { logins: [], mails: [] };
  const { server } = new SMTPServer({
    ...{ authOptional: true, allowInsecureAuth: true, disableReverseLookup: true, ...options },
    onAuth({ password: given }, { secure }, done) {
      seen.logins.push(secure);
      done(given === password ? null : new Error(`not ${given}`), { user: 'u' });
    },
    onRcptTo({ address }, _, done) {
      const responseCode = Number.parseInt(address, 10);
      done(responseCode ? Object.assign(new Error('no'), { responseCode }) : null);
    },
    async onData(stream, _, done) {
      seen.mails.push(Buffer.concat(await stream.toArray()).toString());
      done();
    },
  }).on('error', () => {});
  return { ...seen, port: await listen(server) };
}

it('tells every channel of a failure and its end', async () => {
  let status = 503;
  const api = await serve((_, response) => response.writeHead(status).end());
  const hooks = await serve(() => ({}));
  const smtp = await mailServer();
  const channels = [
    ...['slack', 'teams'].map((type) => ({ type, url: `${hooks.url}/${type}` })),
    { type: 'pagerduty', routingKey: 'routing-key-1', url: `${hooks.url}/pagerduty` },
    { type: 'webhook', url: `${hooks.url}/webhook`, headers: { Authorization: 'Bearer hook-token-1' } },
    email(`smtp://u:${password}@127.0.0.1:${smtp.port}`),
  ];
  const name = 'test\r\nBcc: other@example.com';
  const environment = { name, alerts: { channels, statusUrl: 'https://status.example.com' } };
  const tests = [testOf('pay', 'http', { target: 'api', path: '/pay' })];
  const cwd = projectWith(tests, { api: { type: 'http', url: api.url } }, { environment });
  for (status of [503, 200]) await verdict(['run', '--store', 'store.db'], { cwd });

  const sent = (type) => hooks.requests.filter(({ path }) => path === `/${type}`);
  const bodies = (type) => sent(type).map(({ body }) => JSON.parse(body));
  for (const type of ['slack', 'teams', 'pagerduty', 'webhook']) {
    expect(sent(type)).toHaveLength(2);
    expect(sent(type)[0].body).toMatch(/HTTP 503 from api \/pay.*test=pay/);
  }
  const [trigger, resolve] = bodies('pagerduty');
  expect(trigger).toMatchObject({ event_action: 'trigger', payload: { severity: 'critical' } });
  expect(resolve).toEqual({ routing_key: 'routing-key-1', event_action: 'resolve', dedup_key: trigger.dedup_key });

  // Closed, so that a field that the schema does not describe is noticed.
  const schema = JSON.parse((await verdict(['schema', 'alert'])).stdout, (_, node) =>
    node?.type === 'object' ? { ...node, additionalProperties: false } : node,
  );
  const validate = new Ajv().compile(schema);
  for (const body of bodies('webhook')) expect(validate(body) || validate.errors).toBe(true);
  const feed = JSON.parse((await verdict(['alerts', '--store', 'store.db', '--json'], { cwd })).stdout);
  expect(bodies('webhook')).toMatchObject(feed.map(({ id, type, failing }) => ({ id, type, failing })));
  expect(sent('webhook')[0].headers.authorization).toBe('Bearer hook-token-1');

  expect(smtp.mails).toHaveLength(2);
  expect(smtp.mails[0]).toMatch(/^Message-ID:\s+<verdict\.\d+\.\w+@example\.com>/m);
  expect(smtp.mails[0]).not.toMatch(/^Bcc/m);
});

it('says what each channel answered to a trial, and shows no secret', async () => {
  const hooks = await serve(({ path, body }, response) => {
    if (path === '/moved-secret') return response.writeHead(302, { location: '/ok' }).end();
    return body.includes('wrong-key') ? response.writeHead(400).end('{"errors":["wrong-key-1 is unknown"]}') : {};
  });
  const { ca, server } = certificates();
  const plain = await mailServer({ disabledCommands: ['STARTTLS'] });
  const [upgraded, secure] = [await mailServer(server), await mailServer({ ...server, secure: true })];
  const local = `smtp://127.0.0.1:${plain.port}`;
  const cases = [
    [{ type: 'pagerduty', routingKey: 'right-key-1', url: `${hooks.url}/events` }, true, /resolved/],
    [{ type: 'pagerduty', routingKey: 'wrong-key-1', url: `${hooks.url}/other` }, false, /400 \(\[redacted\] is/],
    [{ type: 'webhook', url: `${hooks.url}/moved-secret` }, false, /302/],
    [email(`smtps://u:${password}@127.0.0.1:${secure.port}`), true, /^250/],
    [email(`smtp://u:wrong-horse-9@127.0.0.1:${upgraded.port}`), false, /535/],
    [email(`smtps://127.0.0.1:${plain.port}`), false, /should the URL be smtp:/],
    // The same server, by a name that is not taken for loopback.
    [email(`smtp://u:${password}@127.1:${plain.port}`), false, /STARTTLS/],
    [email(local, ['a@example.com', '550@example.com']), false, /1 of 2 recipients, and not 550@/],
    [email(local, ['451@example.com']), false, /answered 451/],
  ];
  const cwd = folderWith({ ca, env: { name: 'test', alerts: { channels: cases.map(([channel]) => channel) } } });
  const tried = await verdict(['alerts', '--test', '--env', 'env', '--json'], {
    cwd,
    env: { NODE_EXTRA_CA_CERTS: 'ca' },
  });
  expect(JSON.parse(tried.stdout).channels.map(({ ok, answer, error }) => [ok, error ?? answer])).toEqual(
    cases.map(([, ok, text]) => [ok, expect.stringMatching(text)]),
  );
  expect(tried.code).toBe(1);
  expect(tried.stdout + tried.stderr).not.toMatch(/horse|-key-|-secret/);
  expect([plain.logins, upgraded.logins, secure.logins]).toEqual([[], [true], [true]]);
  const events = hooks.requests.filter(({ path }) => path === '/events').map(({ body }) => JSON.parse(body));
  expect(events).toMatchObject([
    { event_action: 'trigger' },
    { event_action: 'resolve', dedup_key: events[0].dedup_key },
  ]);
  expect(readdirSync(cwd)).toEqual(['ca', 'env']);
});

const withChannels = (channels, args, env = {}) => {
  const tests = [testOf('pay', 'http', { target: 'api', path: '/' })];
  const targets = { api: { type: 'http', url: 'http://127.0.0.1:1' } };
  return verdict(args, { cwd: projectWith(tests, targets, { environment: { alerts: { channels } } }), env });
};

it('does not pass a trial that lacks a channel', async () => {
  for (const channels of [[], [{ type: 'teams', url: '${env.NO_SUCH_URL}' }]])
    expect(await withChannels(channels, ['alerts', '--test'])).toMatchObject({ code: 3, stdout: '' });
});

it('refuses bad settings, and warns of tests that nobody hears of', async () => {
  const bad = await withChannels([email('smtp://127.0.0.1:1?sendmail=true', ['a@b.c\r\nBcc: d@e.f'])], ['validate']);
  expect([bad.code, bad.stderr]).toEqual([2, expect.stringMatching(/^(?=.*takes no options).*one address/s)]);
  const { stdout } = await withChannels([{ type: 'teams', url: 'http://127.0.0.1:1/a', tags: ['x'] }], ['validate']);
  expect(stdout).toMatch(/the tag "x", which no test has.*no channel hears of 1 test: pay/s);
});

it('packs no literal secret of a channel', async () => {
  const channels = [
    { type: 'pagerduty', routingKey: 'routing-key-1', url: '${env.PD_URL:-}' },
    { type: 'webhook', url: '${env.HOOK:-}', headers: { Authorization: 'Bearer hook-token-1' } },
    email(`smtp://u:${password}@\${env.MAIL_HOST}`),
    email('${env.SMTP_URL}'),
    { type: 'webhook', url: '${env.HOOK}', headers: { Authorization: 'Bearer ${env.HOOK_TOKEN}', 'X-Team': 'ops' } },
  ];
  const { code, stderr } = await withChannels(channels, ['pack', '--out', 'out']);
  expect([code, stderr.match(/literal secret/g)?.length]).toEqual([2, 3]);
  expect(stderr).not.toMatch(/horse|routing-key-1|hook-token-1/);
});
