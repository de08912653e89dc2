/** Scripts, each with a change to the sound response that fails it in Postman. `j` is the parsed body. */
export const sound = {
  status: 200,
  headers: { 'content-type': 'application/json; charset=utf-8', 'x-id': 'a1', 'set-cookie': 'theme=dark' },
  body: {
    ...{ id: 7, name: 'Ada', ok: true, none: null, count: 2, tags: ['a', 'b'], user: { email: 'ada@example.com' } },
    items: [
      { id: 1, price: 5, kind: 'book' },
      { id: 2, price: 9.5, kind: 'pen' },
    ],
  },
};

const cheap = { items: [{ id: 1, price: 0, kind: 'book' }] };

export const idioms = [
  ['pm.test("t", () => pm.response.to.have.status(200))', { status: 201 }],
  ['pm.response.to.have.status("OK")', { status: 202 }],
  ['pm.response.to.be.success', { status: 404 }],
  ['pm.response.to.not.be.error', { status: 400 }],
  ['pm.expect(pm.response.code).to.be.oneOf([200, 201])', { status: 202 }],
  ['tests.a = responseCode.code === 200 || responseCode.code === 404', { status: 201 }],
  ['pm.response.to.have.header("X-Id", "a1")', { headers: { 'x-id': 'b' } }],
  ['pm.response.to.not.have.header("X-Debug")', { headers: { 'x-debug': '1' } }],
  [
    'pm.expect(pm.response.headers.get("Content-Type")).to.include("utf-8")',
    { headers: { 'content-type': 'application/json' } },
  ],
  ['pm.expect(pm.cookies.get("theme")).to.eql("dark")', { headers: { 'set-cookie': 'theme=light' } }],
  ['tests["a"] = responseBody.has("Ada")', { name: 'Bob' }],
  ['pm.response.to.have.jsonBody("user.email")', { user: {} }],
  ['pm.response.to.not.have.jsonBody("error")', { error: 'x' }],
  ['pm.expect(j.id).to.be.a("number").and.to.be.above(5)', { id: '7' }],
  ['pm.expect(j.id).to.be.within(1, 9)', { id: 10 }],
  ['pm.expect(j.id).to.not.eql("")', { id: '' }],
  ['pm.expect(j.name).to.exist', { name: null }],
  ['pm.expect(j.error).to.not.exist', { error: 0 }],
  ['pm.expect(j.none).to.be.null', { none: undefined }],
  ['pm.expect(j.error).to.be.undefined', { error: null }],
  ['pm.expect(j.name).to.not.be.empty', { name: 5 }],
  ['pm.expect(j.tags).to.be.an("array").that.has.lengthOf.at.least(2)', { tags: ['a'] }],
  ['pm.expect(j.tags).to.have.members(["b", "a"])', { tags: ['a', 'b', 'c'] }],
  ['pm.expect(j.tags).to.include("a").and.not.include("z")', { tags: ['a', 'z'] }],
  ['pm.expect(j).to.have.property("user").that.has.all.keys("email")', { user: { email: '', role: '' } }],
  ['pm.expect(j).to.have.nested.property("items[1].kind", "pen")', cheap],
  ['pm.expect(j).to.include({ id: 7, ok: true })', { ok: 1 }],
  [
    'pm.expect(j.items).to.deep.include({ id: 1, price: 5, kind: "book" })',
    { items: [{ id: 1, price: 5, kind: 'book', x: 1 }] },
  ],
  ['pm.expect(j.user).to.eql({ email: "ada@example.com" })', { user: { email: 'ada@example.com', x: 1 } }],
  ['pm.expect(j.name.toLowerCase()).to.match(/^ADA$/i)', { name: 'Adam' }],
  ['pm.expect(j.id).to.match(/^\\d+$/)', { id: -1 }],
  ['pm.expect(j.count).to.equal(j.items.length)', { count: 3 }],
  ['pm.expect(Object.keys(j.user).length).to.eql(1)', { user: {} }],
  ['tests.a = j.id == "7" && typeof j.name === "string"', { name: 1 }],
  ['pm.expect(j.tags).to.not.have.length(0)', { tags: {} }],
  ['try { j.user.email } catch (error) { console.log(pm.expect.fail()) }', { user: null }],
  ['tests.a = j.id != 0', { id: '' }],
  ['if (j.id > 7) pm.expect(j.ok).to.be.false', { id: '8' }],
  ['pm.expect(j.id).to.not.be.above(7)', { id: '8' }],
  ['pm.expect(j.name).to.eql(String(j.name))', { name: 5 }],
  ['pm.expect(j.tags[Math.floor(Math.random() * j.tags.length)]).to.be.a("string")', { tags: [1] }],
  ['tests.a = j.user.email.indexOf("@") > -1', { user: { email: 'x' } }],
  ['const { user } = j; pm.expect(user.email.split("@")[1]).to.eql("example.com")', { user: { email: 'a@b' } }],
  ['const email = j.user.email', { user: undefined }],
  [
    '["id", "name"].forEach((key) => pm.test(`has ${key}`, () => pm.expect(j).to.have.property(key)))',
    { id: undefined },
  ],
  ['j.items.forEach((item) => { pm.expect(item.price).to.be.above(0) })', cheap],
  [
    'for (let i = 0; i < j.items.length; i++) if (j.items[i].kind === "book") pm.expect(j.items[i].price).to.eql(5)',
    cheap,
  ],
  ['for (const item of j.items) pm.expect(["book", "pen"]).to.include(item.kind)', { items: [{ kind: 'cup' }] }],
  ['pm.expect(j.items.every((item) => item.price > 1)).to.be.true', cheap],
  ['pm.expect(j.items.some((item) => item.id === 3)).to.be.false', { items: [{ id: 3 }] }],
  ['pm.expect(j.items.map((item) => item.id)).to.include(2)', cheap],
  ['pm.expect(j.items.filter((item) => item.id === 2).length).to.be.above(0)', cheap],
  ['const it = j.items.find((item) => item.id === 1); pm.expect(it).to.exist; pm.expect(it.price).to.eql(5)', cheap],
  ['if (j.items.length) tests.a = j.items[0].price > 1; else tests.b = j.count === 0', { items: [] }],
  ['if (pm.response.code === 200) pm.expect(j.ok).to.be.true', { ok: false }],
  ['pm.test("t", () => { if (!j.ok) return; pm.expect(j.id).to.eql(7) })', { id: 8 }],
  ['if (j.error) throw new Error("no")', { error: 'x' }],
  ['function has(o, key) { pm.expect(o[key], "no " + key).to.be.ok } has(j, "name")', { name: '' }],
  ['pm.environment.set("id", j.id); pm.expect(pm.environment.get("id")).to.eql(7)', { id: 8 }],
  ['pm.variables.set("n", 2); pm.expect(j.tags).to.have.length(pm.variables.get("n"))', { tags: [] }],
  ['pm.response.to.have.jsonSchema({ type: "object", required: ["id"] })', { id: undefined }],
  ['tests.a = tv4.validate(j.tags, { items: [{ enum: ["a"] }] })', { tags: ['b'] }],
];

export function changed({ status = sound.status, headers = {}, ...fields } = {}) {
  return { status, headers: { ...sound.headers, ...headers }, body: JSON.stringify({ ...sound.body, ...fields }) };
}

export const scripted = (listen, exec) => ({ listen, script: { exec: [exec] } });
export const withBody = (script) => `${/\bj\b/.test(script) ? 'const j = pm.response.json();' : ''}\n${script}`;
