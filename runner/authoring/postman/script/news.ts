/** Guesses whether a script's condition describes a request that went well. */
import { type Atom, type Claim, codesOf } from './claims.ts';

/** Of the statuses that a test allows, those that a sound server usually gives. */
export const usualAmong = (codes: number[]) => [200, 201].filter((code) => codes.includes(code));

/** As `status !== 200` is, although 201 meets it. */
export function isAboutFailure(claim: Claim, allowed: number[]): boolean {
  const codes = codesOf(claim) ?? [];
  return codes.some((code) => code >= 400) && usualAmong(allowed).some((code) => !codes.includes(code));
}

const saysEmpty = ({ plain: [first] = [] }: Atom) =>
  /^(equals|length|maxLength)$/.test(first?.op ?? '') && /^(|0|false|null)$/.test(String(first?.value));

/** That the response has something, or that it has no error. */
export function isGoodNews(claim: Claim): boolean {
  if (typeof claim === 'boolean') return false;
  const [atom, holds] = 'not' in claim ? [claim.not, false] : [claim, true];
  if (!('at' in atom)) return true;
  return /error|fail/i.test(JSON.stringify([atom.at, atom.plain])) ? holds === saysEmpty(atom) : holds;
}
