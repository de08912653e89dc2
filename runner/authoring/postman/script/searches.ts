/** Searches in a text or a list, as claims. */
import { type Fields, isObject } from '../../../values/values.ts';
import { withinTime } from '../../../values/within-time.ts';
import { through } from '../../convert/references.ts';
import { escapeRegex } from '../../safety/text.ts';
import { all, any, atom, type Claim, type Plain, some } from './claims.ts';
import { ignoringCase, orAList } from './coercion.ts';
import { afterwards, computed, holdsLowered, joinsNoList } from './comparisons.ts';
import { anyItem } from './paths.ts';
import { equals, hasReason, hasType, isDefined, isNamed, isOneOf, isText, settled } from './predicates.ts';
import { asString, joined } from './text.ts';
import { dataOf, isPrimitive, Read, Text } from './values.ts';

export function matches(subject: unknown, pattern: unknown): Claim {
  const known = settled(subject);
  if (typeof known === 'string' && pattern instanceof RegExp && !pattern.global && !pattern.sticky)
    return withinTime(200, () => known.search(pattern) >= 0, computed);
  if (!(subject instanceof Read && pattern instanceof RegExp) || pattern.sticky) return computed();
  const [value, flags] = [pattern.source, pattern.flags.replace(/[gd]/g, '') || undefined];
  // JavaScript searches a number's digits too.
  const takesNumbers =
    /^(\\[d.]|[\d^$[\]+*?{},()|:-])+$/.test(value) && !isText(subject) && !subject.keys.includes(anyItem);
  const [read, schema] = [takesNumbers ? subject.through('string') : subject, { type: 'string', pattern: value }];
  const opposite: Plain = { op: 'notMatches', value, flags };
  if (flags) {
    const pattern = flags === 'i' ? ignoringCase(value) : undefined;
    const wider = pattern ? { pattern } : undefined;
    return atom(read, wider && { type: 'string', pattern }, { op: 'matches', value, flags }, { opposite, wider });
  }
  const negation = takesNumbers ? { wider: orAList(schema) } : { opposite, wider: { pattern: value } };
  return atom(read, schema, { op: 'matches', value }, negation);
}

export function includes(subject: unknown, part: unknown, isDeep = false): Claim {
  if (Array.isArray(subject)) return isOneOf(part, subject);
  const known = settled(subject);
  if (typeof known === 'string' && typeof part === 'string') return known.includes(part);
  if (isNamed(subject, 'lowered') && typeof part === 'string') return holdsLowered(subject, part, false);
  if (isNamed(subject, 'reason') && typeof part === 'string') return hasReason((phrase) => phrase.includes(part));
  if (!(subject instanceof Read)) return computed();
  const { root, keys, how } = subject;
  if (how.isKeys) return isDefined(new Read(root, keys).child(typeof part === 'string' ? part : computed()));
  if (how.mapped) return some(subject.list, equals(new Read(root, keys), part, isDeep ? 'deep' : 'strict'));
  if (part instanceof Read || (part instanceof Text && part.about.captures)) {
    const whole = joined([part]) as Text;
    // A text is searched for a number's digits, and a list for the number. Only its name tells which this is.
    if (!isText(subject) && !/(url|uri|self|href|link|location|path|message|text)$/i.test(subject.path))
      return all(afterwards(subject, 'contains', whole), part instanceof Read || joinsNoList(whole));
    const text = asString(new Text(whole.text, { captures: whole.about.captures })) as Text;
    return all(isText(subject) || hasType(subject, 'string'), afterwards(subject, 'contains', text), joinsNoList(text));
  }
  let value = dataOf(part);
  if (!isPrimitive(value)) {
    const fields = isObject(value) ? Object.entries(part as Fields) : [];
    const hasFields = all(
      ...fields.map(([key, field]) => equals(subject.child(key), field, isDeep ? 'deep' : 'strict')),
    );
    const hasItem = isDeep && atom(subject, { type: 'array', contains: { const: value } });
    return any(fields.length > 0 && hasFields, hasItem);
  }
  if (isText(subject)) value = part instanceof Text ? through(part.text, 'string') : String(value);
  const inList = { type: 'array', contains: { const: value } };
  const schema =
    part instanceof Text ? undefined : { anyOf: [{ type: 'string', pattern: escapeRegex(String(value)) }, inList] };
  return atom(subject, schema, { op: 'contains', value }, { opposite: { op: 'notContains', value } });
}
