import { jsonIn, saysJson, textOf } from '../../environments/http/body.ts';
import { Cookies } from '../../environments/http/cookies.ts';
import { parsePath } from '../../manifest-schema/path.ts';
import type { Assertion, Specs } from '../../manifest-schema/types.ts';
import type { Fault, OpenKind } from '../kind.ts';
import { requestFor } from './request.ts';

const newCookies = () => new Cookies();

export const open: OpenKind<Specs['http']> = ({ http }) => ({
  async observe(spec, context) {
    const request = requestFor(spec, context.target);
    request.cookies = context.shared('cookies', newCookies);
    request.secrets = context.secrets;
    context.call = `${request.method} ${context.target.name} ${spec.url ?? spec.path}`;
    context.http = request;
    const response = await http.send(request, context.cancellation);

    const { status, headers, durationMs } = response;
    const ok = status >= 200 && status < 300;
    const text = textOf(response);
    const body = saysJson(response) ? jsonIn(text) : text;
    const url = response.url.href;
    const size = response.body.length;
    const why = text === '' ? 'the response has no body' : 'the response says that it is JSON, but it does not parse';
    return {
      subject: { ok, status, headers, body, text, size, url, durationMs },
      outcome: String(status),
      absences: body === undefined ? { body: why } : undefined,
      fault: ok ? undefined : unexpectedStatus(status, spec.assertions),
      blame: status === 401 || status === 403 ? blameFor(status, spec.assertions) : undefined,
    };
  },
});

const on = (field: string, assertions: Assertion[] = []) =>
  assertions.filter(({ path }) => parsePath(path).field === field);

const isNamed = (status: number, assertions?: Assertion[]) =>
  on('status', assertions).some(
    ({ op, value }) => (op === 'equals' || op === 'oneOf') && [value].flat().includes(status),
  );

const blameFor = (status: number, assertions?: Assertion[]) =>
  isNamed(status, assertions) ? undefined : 'credentials';

function unexpectedStatus(status: number, assertions?: Assertion[]): Fault | undefined {
  const isRead = on('status', assertions).length + on('ok', assertions).length > 0;
  if (status >= 500 ? isNamed(status, assertions) : isRead) return undefined;
  const rule = status >= 500 ? 'no equals or oneOf assertion on status names it' : 'no assertion reads status or ok';
  return { verdict: 'failed', message: `the status is ${status}, and ${rule}`, expected: '2xx', actual: status };
}
