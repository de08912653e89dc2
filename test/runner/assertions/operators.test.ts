import { expect, test } from 'vitest';
import { judge } from '../../../runner/assertions/judge.ts';
import { parseJson } from '../../../runner/values/json.ts';

const body = parseJson(`{
  "zero": 0, "nothing": null, "no": false, "empty": "", "one": 1, "oneText": "1", "list": [], "object": {},
  "id": 9007199254740993, "long": 0.1000000000000000000001, "price": 19.99, "huge": 1e400, "text": "a😀é",
  "day": "2024-02-29", "moment": "2024-03-01T00:30:00.000001+01:00", "time": "09:30", "impossible": "2023-02-30",
  "basicZone": "2024-03-01T00:30:00+0200", "spaced": "2024-03-01 00:30:00Z", "noSuchDay": "2023-02-30T00:00:00Z",
  "issues": [{ "number": 3, "title": "Seed 3", "user": { "id": 2, "login": "alice" }, "assignee": null,
    "labels": [{ "id": 1, "name": "bug" }], "createdAt": "", "line1": "" }],
  "a.b": 1, "__proto__": { "own": true }, "length": "mine",
  "items": [{ "id": 1, "tags": ["x"], "owner": { "name": "a" } }, { "id": 2, "tags": [], "owner": null }, { "id": 9007199254740993 }]
}`);
const subject = {
  body,
  status: 200,
  headers: { 'content-type': 'application/json', 'set-cookie': ['theme=dark', 'sid=1; HttpOnly'] },
};

/** Each line is a verdict, a path, an operator, perhaps `each`, and a value as JSON. */
const table = `
+ body.zero equals 0
- body.one equals 0
+ body.nothing equals null
- body.zero equals null
- body.absent equals null
- body.empty equals null
- body.zero equals false
- body.no equals ""
- body.oneText equals 1
+ body.one equals 1.0
- body.list equals {}
+ body.items[0] equals {"owner":{"name":"a"},"tags":["x"],"id":1}
- body.items[0] equals {"id":1}
+ body.id equals 9007199254740993
- body.id equals 9007199254740992
- body.id equals "9007199254740993"
- body.long equals 0.1
+ body.huge equals 10e399
+ body.one notEquals 2
+ body.one notEquals null
+ body.nothing notEquals 1
- body.nothing notEquals null
- body.one notEquals "2"
- body.absent notEquals 1
+ body.id greaterThan 9007199254740992
+ body.long greaterThan 0.1
+ body.oneText atLeast 1
+ body.price lessThan "100"
- body.empty atMost 1
- body.nothing atMost 1
- body.no lessThan 1
- body.list lessThan 1
+ body.day lessThan "2024-03-01"
+ body.moment lessThan "2024-03-01"
+ body.moment greaterThan "2024-02-29T23:30:00Z"
+ body.time atLeast "09:30:00"
- body.time lessThan "2024-01-01"
- body.day greaterThan 1
- body.impossible greaterThan "2020-01-01"
+ body.nothing exists
- body.absent exists
- body.constructor exists
+ body.__proto__.own truthy
+ body.absent missing
+ body.items[3] missing
- body.nothing missing
- body.absent.inner missing
- body.nothing.inner missing
- body.text.inner missing
- body.items.id missing
+ body.zero falsy
+ body.empty falsy
+ body.list truthy
+ body.id truthy
- body.absent falsy
+ body.text contains "😀"
- body.oneText contains 1
- body.oneText notContains 2
- body.one notContains "x"
- body.nothing notContains "x"
- body.absent notContains "x"
+ body.items contains {"id":2}
+ body.items notContains {"id":9007199254740992}
+ body.items[0] contains {"id":1}
- body.items[0] notContains "id"
+ body.text matches "^a"
- body.one matches "1"
- body.one notMatches "2"
+ body.text notMatches "(b+)+c"
+ body.id type "integer"
+ body.id type "number"
- body.long type "integer"
- body.nothing type "object"
- body.list type "object"
+ body.text length 3
+ body.text.length equals 3
+ body.items.length equals 3
+ body.length equals "mine"
- body.object length 0
- body.nothing maxLength 1
+ body.list maxLength 0
- body.list minLength 1
+ body.nothing oneOf [1,null]
- body.one oneOf ["1"]
+ body.id schema {"type":"integer","const":9007199254740993}
- body.id schema {"const":9007199254740992}
- body.id schema {"maximum":9007199254740992}
- body.long schema {"type":"integer"}
+ body.price schema {"multipleOf":0.01}
- body.price schema {"multipleOf":0.1}
+ body schema {"properties":{"items":{"items":{"properties":{"id":{"enum":[1,2,9007199254740993]}}}}}}
- body schema {"required":["constructor"]}
- body.text schema {"format":"email"}
- body.text schema {"pattern":"^(b+)+$"}
- body.items schema {"prefixItems":[{"type":"string"}]}
- body.items schema {"$schema":"http://json-schema.org/draft-07/schema#","items":[{"type":"string"}]}
+ body.items[0] schema {"$defs":{"n":{"type":"object","properties":{"owner":{"$ref":"#"}}}},"$ref":"#/$defs/n"}
- body.absent schema true
+ $.body['a.b'] equals 1
+ body.items[-2].id equals 2
+ headers.Content-Type contains "json"
+ body.items[?(@.id==1)].id equals [1]
- body.items[?(@.id==1)].id equals 1
+ body.items[?@.id=='1'] equals []
+ body.items[?@.id==9007199254740992] missing
- body.items[?@.id==3] exists
+ body.items[?@.owner.name=='a'||!@.tags].id equals [1,9007199254740993]
+ body.items[?@.tags.length>0&&@.id<$.status].id equals [1]
+ body.items[0:0] equals []
+ body.items[::-2].id equals [9007199254740993,1]
+ body.items..name equals ["a"]
+ body..password missing
- body.text..password missing
- body.itmes[*].password missing
- body.itmes[*] notContains 1
- body.items[*].idd notContains 1
+ body.items[?@.id==3].id notContains 1
+ body.items[*].password missing
- body.text[*] notContains 1
- body.nothing[*] length 0
+ body.items[*].id atLeast each 1
- body.items[*].id lessThan each 3
- body.list truthy each
- body.one truthy each
- body.items[*].absent missing each
- body.issues[*].number notContains "3"
+ body.issues[*].number notContains 4
- body.issues notContains "Seed 3"
+ body.list notContains "Seed 3"
- body.issues notContains {"titel":"Seed 3"}
- body.issues notContains {"number":"3"}
+ body.issues notContains {"title":"Seed 4"}
- body.issues notContains {"user":{"login":"alice"}}
+ body.issues contains {"user":{"login":"alice"}}
+ body.issues notContains {"user":{"login":"bob"}}
- body.issues notContains {"user":{"name":"bob"}}
- body.issues contains {"user":{}}
+ body.issues notContains {"assignee":{"login":"bob"}}
+ body.issues contains {"labels":[{"name":"bug"}]}
- body.issues contains {"labels":[]}
+ body.issues notContains {"labels":[]}
- body contains {"items":[{"id":2}]}
- body notContains {"items":[{"id":2}]}
+ body notContains {"items":[{"id":5}]}
- body.issues[0] notContains {"titel":"x"}
- body.issues[*].number notEquals ["3"]
+ body.issues[*].number notEquals [4]
+ body.issues[0].user notEquals {"team":1}
- body.issues[0].titel missing
- body.issues[0].Title missing
- body.issues[0].created_at missing
+ body.issues[0].createdBy missing
+ body.issues[0].line2 missing
+ body.issues[0].titleHtml missing
+ body.issues[0].user.ip missing
- body.issues[*].titel missing
- body..logn missing
- body.issues[*].titel equals []
- body.issues[?(@.numbr==3)] missing
- body.issues[?(@.issueId==3)] missing
- body.issues[?(@.numbr==3)] length 0
- body.issues[?(@.number=='3')] missing
- body.issues[?(@.number=='3')].title maxLength 0
- body.issues[?(@.number!='3')] exists
- body.issues[?(@.user.logn=='alice')] missing
- body.issues[?(@.titel)] missing
- body.issues[?(@.number==$.body.onee)] missing
- body[?(@.number==3)] missing
+ body.issues[?(@.number==4)] missing
+ body.issues[?(@.number=='4'||@.number==4)] missing
- body.issues[?(@.number=='3'||@.number==4)] missing
+ body.issues[?(@.error)] missing
+ body.issues[?(@.archived&&@.archived==true)] missing
+ body.issues[?(@.archived!=true)] exists
+ body.issues[?(@.assignee.login=='bob')] missing
+ body.issues[?(@.title==null)] missing
+ body.list[?(@.number==3)] missing
+ body..[?(@.severity==3)] missing
- headers.set-cookie notContains "sid"
+ headers.set-cookie contains "HttpOnly"
+ headers.set-cookie notContains "remember"
+ body.moment schema {"format":"date-time"}
- body.basicZone schema {"format":"date-time"}
- body.spaced schema {"format":"date-time"}
- body.noSuchDay schema {"format":"date-time"}
`;

test.each(table.trim().split('\n'))('%s', async (line) => {
  const [, sign, path, op, each, value] = /^(.) (\S+) (\w+)( each)?(?: (.*))?$/.exec(line);
  const [{ passed }] = await judge([{ path, op, each: Boolean(each), value: value && parseJson(value) }], subject);
  expect(passed).toBe(sign === '+');
});

test('a pattern that backtracks for ever is stopped, also inside a schema', async () => {
  const slow = { text: `${'a'.repeat(60)}!` };
  await expect(judge([{ path: 'text', op: 'notMatches', value: '^(a+)+$' }], slow)).rejects.toThrow(/one second/);
  await expect(judge([{ path: 'text', op: 'schema', value: { not: { pattern: '^(a+)+$' } } }], slow)).rejects.toThrow(
    /one second/,
  );
});
