/** Guesses, on the careful side, at what could change data. Only tools guess: the runner goes by the label. */

import { unescape as percentDecode } from 'node:querystring';
import { guardAgainst } from '../../../kinds/sql/postgres/guard.ts';
import { isSafeMethod, requiredLabels, stepsOf } from '../../../manifest-schema/steps.ts';
import type { BrowserStep, Step, Test } from '../../../manifest-schema/types.ts';
import type { Draft } from '../writer/drafts.ts';

const destructiveVerbs = `(?:log|sign) ?(?:out|off)|end session|delete|del|remove|destroy|purge|erase|wipe|drop|truncate|reset|revoke|deactivate|unsubscribe|terminate|shutdown|restart|reboot|kill`;
const otherVerbs =
  'archive|cancel|clear|close|disable|discard|trash|empty|ban|block|suspend|leave|disconnect|unlink|approve|reject|confirm|toggle|mark|pay|buy|publish|unpublish|impersonate|exit|quit';
const inOtherLanguages =
  'abmelden|ausloggen|löschen|entfernen|déconnexion|déconnecter|supprimer|cerrar sesión|salir|eliminar|borrar|sair|excluir|esci|elimina|uitloggen|verwijderen|выйти|выход|удалить';
const destructiveWord = new RegExp(
  String.raw`(?<!\p{L})(?:${destructiveVerbs}|${otherVerbs}|${inOtherLanguages})(?!\p{L})|log(?:out|off)|signout|delete(?!d)|ログアウト|削除|退出|注销|删除|로그아웃|삭제|🗑`,
  'iu',
);
const destructiveCall = new RegExp(`(?:^|[/=?])(?:${destructiveVerbs})(?: all)?(?: ?[/&?]|$)`, 'i');

const asWords = (text: string) =>
  percentDecode(text)
    .replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2')
    .replace(/[\s_+.-]+/g, ' ');

/** Whether a link's name or address has a word for destroying something or signing out. */
export const looksDestructive = (text: string) => destructiveWord.test(asWords(text));

const onlyLooks = /^(expect|waitFor|read|screenshot|sleep|hover|reload)/;

const actionCouldChangeData = (step: BrowserStep) =>
  step.action === 'open' ? looksDestructive(step.path ?? step.url ?? '') : !onlyLooks.test(step.action);

/** What gets past a read-only transaction, or would be refused by one. */
const sqlWithEffects =
  /\b(insert|update|delete|merge|into|nextval|setval|dblink\w*|lo_\w+|query_to_\w+|pg_(terminate|cancel|reload|rotate|promote|switch|create|drop|stat_reset|stat_statements_reset|file|logical|replication_(origin|slot_advance))\w*)\b|U&"/i;

function stepCouldChangeData({ kind, spec }: Step): boolean {
  if (kind === 'browser') return spec.steps.some(actionCouldChangeData);
  if (kind === 'sql') return guardAgainst(spec.query) !== undefined || sqlWithEffects.test(spec.query);
  if (kind !== 'http') return true;
  const query = Object.entries(spec.query ?? {}).map(([name, value]) => `&${name}=${value}`);
  const address = (spec.path ?? spec.url ?? '') + query.join('');
  const overrides =
    /[?&]_method=/i.test(address) || Object.keys(spec.headers ?? {}).some((name) => /method/i.test(name));
  return !isSafeMethod(spec.method ?? 'GET') || overrides || destructiveCall.test(asWords(address));
}

export const couldChangeData = (test: Test) =>
  requiredLabels(test).includes('writes') || stepsOf(test).some(stepCouldChangeData);

export function requiringWrites(test: Test): Test {
  const { requires = [], ...rest } = test.spec;
  return { ...test, spec: { requires: [...new Set([...requires, 'writes'])], ...rest } } as Test;
}

/** With `enabled` before the spec, where a reader sees it. */
export function disabled({ spec, ...head }: Test): Test {
  return { ...head, enabled: false, spec } as Test;
}

/** A test that could change data is disabled and requires `writes`, until a person has read it. */
export function heldBack({ test, comment }: Draft): Draft {
  if (!couldChangeData(test)) return { test, comment };
  return { test: disabled(requiringWrites(test)), comment: ['it could change data', comment ?? []].flat().join('; ') };
}
