/** Guesses, on the careful side, at whether a name or an address destroys something. Only tools that write tests guess. */
import { unescape as percentDecode } from 'node:querystring';

const destructiveVerbs = `(?:log|sign) ?(?:out|off)|end session|delete|del|remove|destroy|purge|erase|wipe|drop|truncate|reset|revoke|deactivate|unsubscribe|terminate|shutdown|restart|reboot|kill`;
const otherVerbs =
  'archive|cancel|clear|close|disable|discard|trash|empty|ban|block|suspend|leave|disconnect|unlink|approve|reject|confirm|toggle|mark|pay|buy|publish|unpublish|impersonate|exit|quit';
const inOtherLanguages =
  'abmelden|ausloggen|löschen|entfernen|déconnexion|déconnecter|supprimer|cerrar sesión|salir|eliminar|borrar|sair|excluir|esci|elimina|uitloggen|verwijderen|выйти|выход|удалить';
const destructiveWord = () =>
  new RegExp(
    String.raw`(?<!\p{L})(?:${destructiveVerbs}|${otherVerbs}|${inOtherLanguages})(?!\p{L})|log(?:out|off)|signout|delete(?!d)|ログアウト|削除|退出|注销|删除|로그아웃|삭제|🗑`,
    'iu',
  );
const destructiveCall = () => new RegExp(`(?:^|[/=?])(?:${destructiveVerbs})(?: all)?(?: ?[/&?]|$)`, 'i');

const asWords = (text: string) =>
  percentDecode(text)
    .replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2')
    .replace(/[\s_+.-]+/g, ' ');

/** Whether a link's name or address has a word for destroying something or signing out. */
export const looksDestructive = (text: string) => destructiveWord().test(asWords(text));

/** Whether a part of an API's path or query is such a verb, and nothing else. */
export const callsDestructiveVerb = (address: string) => destructiveCall().test(asWords(address));
