/** Rules that HTTP and WebSocket tests share. */
import { Cookies } from '../../environments/http/cookies.ts';
import { parsePath } from '../../manifest-schema/path.ts';
import type { Assertion } from '../../manifest-schema/types.ts';
import type { StepContext } from '../kind.ts';

const newCookies = () => new Cookies();

/** The flow's cookies. An anonymous step gets them only while there are none, as it may be the flow's sign-in. */
export function cookiesFor(context: StepContext, anonymous?: boolean): Cookies {
  const cookies = context.shared('cookies', newCookies);
  return anonymous && !cookies.isEmpty ? newCookies() : cookies;
}

export const assertionsOn = (field: string, assertions: Assertion[] = []) =>
  assertions.filter(({ path }) => parsePath(path).field === field);

/** Whether an assertion expects this very code, and does not merely allow it. */
export const expectsCode = (field: string, code: number, assertions?: Assertion[]) =>
  assertionsOn(field, assertions).some(
    ({ op, value }) => (op === 'equals' || op === 'oneOf') && [value].flat().includes(code),
  );
