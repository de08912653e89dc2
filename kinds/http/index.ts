import { asksForPassword } from '../../environments/http/login-page.ts';
import { subjectOf } from '../../environments/http/subject.ts';
import type { Assertion } from '../../manifest-schema/types.ts';
import type { Fault, OpenKind } from '../kind.ts';
import type { HttpSpec } from './definition.ts';
import { graphqlFault } from './graphql.ts';
import { bodyOf, bodyWithFiles, requestFor } from './request.ts';
import { assertionsOn, cookiesFor, expectsCode } from './shared-rules.ts';
import type { HttpTarget } from './target.ts';

export const open: OpenKind<HttpSpec, HttpTarget> = ({ http }) => ({
  async observe(spec, context) {
    const content = (spec.multipart ?? spec.bodyFile) ? await bodyWithFiles(spec, context) : bodyOf(spec);
    const request = requestFor(spec, content, context.target);
    request.cookies = cookiesFor(context, spec.anonymous);
    request.secrets = context.secrets;
    request.timeoutMs = context.shortestTimeoutMs;
    context.call = `${request.method} ${context.target.name} ${spec.url ?? spec.path}`;
    context.http = request;
    const reader = spec.stream && new (await import('./events.ts')).EventReader(spec.stream.events);
    const response = await (reader ? reader.read(http, request, context) : http.send(request, context.cancellation));

    const { fieldsRead } = context;
    const { subject, absences } = await subjectOf(response, fieldsRead);
    const { ok, status, text, url } = subject;
    const wasRedirected = response.url !== request.url;
    const isAtLogin = wasRedirected && !readsPage(spec.assertions) && (await asksForPassword(response, text));
    return {
      subject: reader ? { ...subject, events: reader.events } : subject,
      outcome: String(status),
      absences:
        !reader && fieldsRead.includes('events') ? { ...absences, events: 'the spec has no "stream"' } : absences,
      fault:
        reader?.fault(status, response.headers) ??
        (spec.graphql && graphqlFault(ok, subject.body, reader?.events, spec.assertions)) ??
        (ok ? undefined : unexpectedStatus(status, spec.assertions)) ??
        (isAtLogin ? atLogin(url) : undefined),
      blame: status === 401 || status === 403 ? blameFor(status, spec.assertions) : undefined,
    };
  },
});

const readsPage = (assertions?: Assertion[]) =>
  ['url', 'text', 'body', 'redirects', 'sha256'].some((field) =>
    // An upper limit on redirects does not say where they may end.
    assertionsOn(field, assertions).some(({ op }) => field !== 'redirects' || op !== 'maxLength'),
  );

const atLogin = (url: string): Fault => ({
  verdict: 'failed',
  // A login page's query may hold a token that nobody has named.
  message: `a redirect ended on ${url.split(/[?#;]/)[0]}, a page with a password field, and no assertion reads url, text or body`,
  blame: 'credentials',
});

const blameFor = (status: number, assertions?: Assertion[]) =>
  expectsCode('status', status, assertions) ? undefined : 'credentials';

function unexpectedStatus(status: number, assertions?: Assertion[]): Fault | undefined {
  const isRead = assertionsOn('status', assertions).length + assertionsOn('ok', assertions).length > 0;
  if (status >= 500 ? expectsCode('status', status, assertions) : isRead) return undefined;
  const rule = status >= 500 ? 'no equals or oneOf assertion on status names it' : 'no assertion reads status or ok';
  return { verdict: 'failed', message: `the status is ${status}, and ${rule}`, expected: '2xx', actual: status };
}
