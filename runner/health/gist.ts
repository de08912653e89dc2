/** Says what went wrong to someone who has not read the test, from a result's data. */
import type { Failure, TestResult } from '../../manifest-schema/types.ts';
import { preview, stepLabel } from '../assertions/describe.ts';
import { networkError } from '../network/errors.ts';
import { isObject } from '../values/values.ts';

const connectionCodes = /^(ECONN(REFUSED|RESET)|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH|ETIMEDOUT|UND_ERR_SOCKET)$/;

/** Undefined where the result's message says it as well, or the data is lacking, as it may be in an import. */
export function gistOf(result: TestResult): string | undefined {
  const { verdict, failure, steps, message } = result;
  if (verdict === 'passed' || !failure?.target) return undefined;
  const { fault, step, classification } = failure;
  const place = `${failure.target} ${pathOf(failure)}`.trimEnd();
  const isUnreachable = classification === 'environment-failure' && connectionCodes.test(fault?.code ?? '');
  const gist = isUnreachable ? networkError(fault, place).message : wrongStatus(result, failure, place);
  if (gist) return steps && step ? `${gist}, at ${stepLabel(step)}` : gist;
  return fault && `${place}: ${message ?? fault.message}`;
}

/** Without the query, which is long and seldom the point. */
function pathOf({ request }: Failure): string {
  return (isObject(request) && typeof request.url === 'string' && URL.parse(request.url)?.pathname) || '';
}

function wrongStatus({ assertions = [] }: TestResult, failure: Failure, place: string): string | undefined {
  const { response, fault, step, actual } = failure;
  const status = isObject(response) ? response.status : undefined;
  if (typeof status !== 'number') return undefined;
  const own = assertions.filter((one) => one.step === undefined || one.step === step?.index);
  const onStatus = own.filter(({ path }) => path === 'status' || path === 'ok');
  const failed = onStatus.find(({ passed }) => !passed);
  const isIntended = own.some(({ path, op, passed }) => passed && path === 'status' && /^(equals|oneOf)$/.test(op));
  const isWrong = status >= 500 || actual === status || (status >= 300 && onStatus.length === 0);
  if (!failed && !(fault && !isIntended && isWrong)) return undefined;
  const named = failed?.path === 'status' && /^(equals|oneOf)$/.test(failed.op) ? [failed.value].flat() : [];
  // Nobody needs telling that a success was expected instead of a server's error.
  const isObvious = status >= 500 && named.every((value) => Number(value) < 300);
  const expected = named.length > 0 && !isObvious ? `, expected ${named.map((one) => preview(one)).join(' or ')}` : '';
  return `HTTP ${status} from ${place}${expected}${failed?.note ? ` (${failed.note})` : ''}`;
}
