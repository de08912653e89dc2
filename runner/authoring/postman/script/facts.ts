import { type Atom, type Claim, codesOf, everyCode, given, idOf, partsOf } from './claims.ts';

/** What is known to hold, since the test fails otherwise. */
export class Facts {
  readonly #known = new Map<string, boolean>();
  codes = everyCode;

  learn(claim: Claim): void {
    for (const part of partsOf(this.simplify(claim))) {
      if (typeof part === 'boolean') continue;
      const codes = codesOf(part);
      if (codes) this.codes = this.codes.filter((code) => codes.includes(code));
      else if ('at' in part) this.#known.set(idOf(part), true);
      else if ('not' in part) this.#known.set(idOf(part.not), false);
    }
  }

  simplify(claim: Claim): Claim {
    return given(claim, (atom) => this.#decide(atom));
  }

  #decide(atom: Atom): boolean | undefined {
    const codes = codesOf(atom);
    if (!codes) return this.#known.get(idOf(atom));
    const count = this.codes.filter((code) => codes.includes(code)).length;
    return count === 0 ? false : count === this.codes.length || undefined;
  }
}
