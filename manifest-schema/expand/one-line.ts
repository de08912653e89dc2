/** An assertion on one line: `PATH OP VALUE`. */
import { parseJson, TooDeep } from '../../runner/values/json.ts';
import { BadFilter, readFilters } from '../filters/syntax.ts';
import { type Operator, operators } from '../operators.ts';
import { endOfPath } from '../path-text.ts';
import { BadPlaceholder } from '../placeholders.ts';
import { InvalidInput } from '../problems.ts';
import { parseYaml } from '../source/yaml.ts';

/** Throws `InvalidInput`. */
export function jsonOrText(text?: string): unknown {
  try {
    return text && parseJson(text);
  } catch (error) {
    if (error instanceof TooDeep) throw new InvalidInput(error.message);
    return text;
  }
}

function yamlOrText(text: string): unknown {
  try {
    return parseYaml(text).documents[0];
  } catch {
    return text;
  }
}

/** An assertion's value as it is typed. A pattern is text, even where it reads as JSON. Throws `InvalidInput`. */
export function operandOf(op = '', text?: string): unknown {
  if (text === undefined) return undefined;
  const { operand, negative } = operators[op as Operator] ?? {};
  if (operand === 'type') return text.replace(/^"(\w+)"$/, '$1');
  const value = operand === 'pattern' ? text : jsonOrText(text);
  if (value !== text) return value;
  // These take no text, so `[open, paid]` can only be meant as YAML.
  if ((operand === 'list' || operand === 'schema') && /^[[{]/.test(text)) return yamlOrText(text);
  // Taken as typed, the quotes or slashes would be looked for, and their absence would pass.
  if (
    negative &&
    (operand === 'pattern' ? /^(['"])(?:(?!\1).)+\1$|^\/(?:[^/\\]|\\.)+\/[gimsu]{0,3}$/s : /^(['"]).*\1$/s).test(text)
  ) {
    const advice = operand === 'pattern' ? 'write a pattern bare' : 'write text bare or as a JSON string';
    throw new InvalidInput(`${op} would look for the ${text.charAt(0)} marks too; ${advice}, or use the long form`);
  }
  return text;
}

/** The long form. Throws `InvalidInput`. */
export function parseAssertion(line: string): { path: string; op: string; value?: unknown } {
  const text = line.trim();
  let end: number;
  try {
    end = readFilters(text, endOfPath(text, /[\s|]/)).end;
  } catch (error) {
    throw error instanceof BadFilter || error instanceof BadPlaceholder ? new InvalidInput(error.message) : error;
  }
  const [, op, typed] = /^\s+(\S+)(?:\s+(.*))?$/s.exec(text.slice(end)) ?? [];
  if (!op) throw new InvalidInput('an assertion is a path, an operator and perhaps a value: status equals 200');
  const path = text.slice(0, end);
  return typed === undefined ? { path, op } : { path, op, value: operandOf(op, typed) };
}
