/** The variables of one Hurl file, as its entries set them. */
import { variables } from '../add/request.ts';
import { expression, nthUuid, reference, referenceOf } from '../convert/references.ts';
import { refuse } from '../convert/refusal.ts';
import type { Call } from '../convert/suite.ts';
import type { Source } from './queries.ts';
import { hasTemplate } from './syntax.ts';

interface Variable {
  /** Its name in the suite. */
  alias: string;
  /** Set by `[Options]`. */
  constant?: { text: string; isText: boolean };
  /** Set by `[Captures]`. Without `source`, in a way that is not carried over. */
  capture?: { call: Call; source?: Source };
}

/** What Hurl's command line reads as a number, a boolean or null. */
const scalar = String.raw`(?:-?\d+(?:\.\d+)?|true|false|null)`;

export class Scope {
  readonly #variables = new Map<string, Variable>();
  #uuids = 0;
  /** The call that is being written. */
  call!: Call;

  /** `constants` has the values that each name has had, in any file. */
  constructor(readonly constants: Map<string, string[]>) {}

  get = (name: string) => this.#variables.get(name);

  /** A copy, whose captures no later entry sees. */
  aside(): Scope {
    const copy = new Scope(this.constants);
    for (const [name, variable] of this.#variables) if (variable.constant) copy.#variables.set(name, variable);
    copy.call = this.call;
    return copy;
  }

  /** Reads `name=value`. */
  define(definition: string): void {
    const [, name, given = ''] = /^([^=\s]+)\s*=\s*(.*)$/s.exec(definition) ?? [];
    if (name === undefined) refuse('its option "variable" is not name=value');
    const isText = !new RegExp(`^${scalar}$`).test(given);
    const text = this.text(given.replace(/^"(.*)"$/s, '$1'));
    this.#variables.set(name, { alias: this.#set(name, text), constant: { text, isText } });
  }

  /** A reference to some text, which is taken from the environment if its name or its looks say that it is secret. */
  named = (name: string, text: string) => reference(this.#set(name, text));

  /** Each value has a name of its own, as two secrets would otherwise share one key of the environment. */
  #set(name: string, text: string): string {
    const values = this.constants.get(name) ?? [];
    if (!values.includes(text)) values.push(text);
    this.constants.set(name, values);
    const alias = values[0] === text ? name : `${name}_${values.indexOf(text) + 1}`;
    this.call.sets?.push([alias, text]);
    return alias;
  }

  /** Gives the capture's name, by which Verdict tells whether it is secret. */
  capture(name: string, source: Source | undefined, redact: boolean): string {
    const alias = redact ? `${name}_secret` : name;
    this.#variables.set(name, { alias, capture: { call: this.call, source } });
    return alias;
  }

  /** Text as the suite needs it. */
  text = (text: string): string => text.replace(variables, (_, hex) => this.#reference(nameIn(hex)));

  /** The same, for a place where a lone placeholder would keep its type. */
  quoted(text: string): string {
    const name = loneName(text);
    const capture = name && this.get(name)?.capture;
    return name && capture && capture.source?.type !== 'text' ? this.#reference(name, 'string') : this.text(text);
  }

  /** A lone template in a predicate, with its variable's type. */
  typed(template: string): string {
    const name = loneName(template) ?? '';
    const variable = this.get(name);
    if (variable || /^new(Uuid|Date)$/.test(name))
      return this.#reference(name, variable?.constant?.isText === false ? 'json' : undefined);
    // The environment gives text. This takes the quotes off it if Hurl would not read it as text.
    const unquoting = `(?<=^.)${scalar}(?=.$)|^.(?!${scalar}.$).*`;
    return expression(`"\\"${reference(name)}\\"" | regex("${unquoting}") | json`);
  }

  filtered = (template: string, filters: string) => this.#reference(loneName(template) ?? '', filters);

  /** For a place that takes no placeholder. */
  plain(text: string, place: string): string {
    return text.replace(variables, (_, hex) => {
      const known = this.get(nameIn(hex))?.constant?.text;
      return known === undefined || hasTemplate(known) ? refuse(`${place} cannot hold a variable`) : known;
    });
  }

  #reference(name: string, filters?: string): string {
    if (name === 'newDate') return expression('now');
    if (name === 'newUuid') return this.#uuids++ === 0 ? expression('uuid') : nthUuid(this.#uuids);
    const variable = this.get(name);
    if (variable?.capture?.call === this.call) refuse(`it reads "${name}", which the same entry captures`);
    return reference(variable?.alias ?? name, filters);
  }
}

const nameIn = (hex: string) => (referenceOf(hex) as { name: string }).name;

export function loneName(text: string): string | undefined {
  const [, hex] = /^\0(\w+)\0$/.exec(text) ?? [];
  return hex && nameIn(hex);
}
