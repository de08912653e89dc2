/** Scripts that need a whole run to be judged. The responses are those of `idioms.ts`. */

const reversed = {
  items: [
    { id: 2, price: 9.5, kind: 'pen' },
    { id: 1, price: 5, kind: 'book' },
  ],
};
const jwt = (claims) => `e30.${Buffer.from(JSON.stringify(claims)).toString('base64url')}.c2ln`;

/** Each with a change to the response that fails it in Postman, and what the sound one has besides. */
export const checks = [
  ['pm.expect(j.self).to.eql("/users/" + j.id)', { self: '/users/8' }, { self: '/users/7' }],
  ['pm.expect(j.self).to.eql("/users/" + j.id)', { self: '/users/[7]', id: [7] }, { self: '/users/7' }],
  ['pm.expect(j.self).to.include(j.name)', { self: '/Bob' }, { self: '/Ada' }],
  ['pm.expect(j.url).to.include(j.id)', { url: '/users/8' }, { url: '/users/7' }],
  ['pm.expect(j.a).to.equal(j.b)', { a: [], b: [] }, { a: 1, b: 1 }],
  ['pm.expect(pm.response).to.exist; tests.a = Object.prototype.hasOwnProperty.call(j, "id")', { id: undefined }],
  ['pm.globals.set("v", j.name || ""); pm.expect(pm.globals.get("v")).to.not.eql("")', { name: undefined }],
  ['pm.expect(j.next).to.eql(j.id + 1)', { next: 7 }, { next: 8 }],
  ['pm.expect(j.id).to.not.eql(j.count)', { count: 7 }],
  ['pm.expect(j.items).to.eql([...j.items].sort((a, b) => a.price - b.price))', reversed],
  ['pm.expect(j.items).to.eql([...j.items].sort((a, b) => a.id - b.id))', { items: [{ id: 1 }, { id: 0 }, {}] }],
  [
    'const ids = j.items.map((item) => item.id); const copy = ids.slice(); copy.sort((a, b) => b - a); pm.expect(ids).to.eql(copy)',
    { items: reversed.items.toReversed() },
    reversed,
  ],
  ['pm.expect(j.tags.sort()).to.eql(["b", "a"].sort())', { tags: ['a', 'c'] }],
  ['pm.expect(Object.keys(j.items[0]).sort()).to.eql(["id", "kind", "price"])', { items: [{ id: 1 }] }],
  ['pm.expect(j.items[j.items.length - 1].kind).to.eql("pen"); pm.expect(j.tags.at(-1)).to.eql("b")', reversed],
  ['pm.expect(j.items.filter((item) => item.price > 1)).to.have.length(2)', { items: [{ price: 5 }] }],
  [
    'pm.expect(j.items.filter((item) => item.kind == "pen").length).to.eql(1)',
    { items: [{ kind: 'pen' }, { kind: ['pen'] }] },
  ],
  [
    'j.items.filter((item) => item.id === 2).forEach((item) => pm.expect(item.kind).to.eql("pen"))',
    { items: [{ id: 2 }] },
  ],
  [
    'let n = 0; for (const item of j.items) if (item.price > 6) n++; pm.expect(n).to.eql(1)',
    { items: [{ price: 7 }, { price: 8 }] },
  ],
  [
    'let isThere = false; j.items.forEach((item) => { if (item.id === 2) isThere = true }); tests.a = isThere',
    { items: [] },
  ],
  [
    'let fits = true; for (const item of j.items) if (item.price < 1) { fits = false; break } tests.a = fits',
    { items: [{ price: 0 }] },
  ],
  [
    'let it = null; for (let i = 0; i < j.items.length; i++) if (j.items[i].id === 2) { it = j.items[i]; break } pm.expect(it.kind).to.eql("pen")',
    { items: [{ id: 1, kind: 'pen' }] },
  ],
  [
    `function at(list, id) { for (var i = 0; i < list.length; i++) { if (list[i].id == id) return i } return -1 }
     pm.globals.set("id", "2"); const i = at(j.items, pm.globals.get("id"));
     pm.expect(i).to.not.eql(-1); pm.expect(j.items[i].kind).to.eql("pen")`,
    { items: [{ id: 2, kind: 'cup' }] },
  ],
  [
    'tests.a = j.items.some((item) => item.id == pm.variables.get("n"))',
    { items: [{ id: 6 }] },
    { items: [{ id: 5 }] },
  ],
  ['tests.a = !j.items.some((item) => item.id == pm.variables.get("n"))', { items: [{ id: 5 }] }],
  ['pm.expect(_.find(j.items, { id: 2 }).kind).to.not.be.undefined', { items: [{ id: 2 }] }],
  [
    'j.groups.find((group) => group.name === "A").ids.forEach((id) => pm.expect(id).to.be.above(0))',
    { groups: [{ name: 'A', ids: [0] }] },
    {
      groups: [
        { name: 'B', ids: [0] },
        { name: 'A', ids: [1] },
      ],
    },
  ],
  ['let wanted = 1; if (j.ok) wanted = 7; pm.expect(j.id).to.eql(wanted)', { ok: false }],
  ['function kind(x) { if (x.ok) return "Ada"; return "Bob" } pm.expect(j.name).to.eql(kind(j))', { ok: false }],
  ['for (let i = 0; i < 9; i++) { if (i === 2) break; pm.expect(j.items[i].id).to.eql(i + 1) }', reversed],
  [
    'const all = { id: 7 }; all.name = "Ada"; for (const key in all) pm.expect(j[key]).to.eql(all[key])',
    { name: 'Bo' },
  ],
  ['const is = { id: 7, check(x) { pm.expect(x.id).to.eql(this.id) } }; is.check(j)', { id: 8 }],
  [
    'pm.globals.set("code", "function has(key) { pm.expect(j).to.have.property(key) }"); eval(pm.globals.get("code")); has("id")',
    { id: undefined },
  ],
  [
    'pm.expect(JSON.parse(atob(j.jwt.split(".")[1])).sub).to.eql("ada")',
    { jwt: jwt({ sub: 'bob' }) },
    { jwt: jwt({ sub: 'ada' }) },
  ],
  [
    'pm.expect(new Date(j.at).toString()).to.not.eql("Invalid Date")',
    { at: 'soon' },
    { at: '2026-01-02T03:04:05.000Z' },
  ],
  ['tv4.validate(j, { required: ["id"] }); pm.expect(tv4.error).to.be.null', { id: undefined }],
  [
    'pm.expect(j.name).to.eql(pm.request.url.path[1]); pm.expect(j.id).to.eql(+pm.request.url.query.get("id"))',
    { id: 8 },
  ],
  ['pm.expect(pm.cookies.toObject()).to.have.property("theme", "dark")', { headers: { 'set-cookie': 'theme=light' } }],
  ['const times = []; times.push(pm.response.responseTime * 2); pm.expect(j.id).to.eql(7)', { id: 8 }],
  ['function f() { try { return } finally { pm.expect(j.id).to.eql(7) } } f()', { id: 8 }],
  ['var n = 1; function f() { n = 2; var n } f(); if (n === 1) pm.expect(j.id).to.eql(7)', { id: 8 }],
  [
    'const later = []; for (let i = 0; i < 2; i++) later.push(() => pm.expect(j.tags[i]).to.not.eql("z")); later.forEach((f) => f())',
    { tags: ['z', 'b'] },
  ],
  ['const expiry = j.count * j.id + j.user.expires', { user: null }],
  ['pm.expect(j.id).to.be.above(j.count)', { id: '7', count: '2' }],
  ['tests.a = j.id >= j.count', { id: undefined, count: undefined }],
  ['pm.expect(j.items.map((item) => item.id)).to.eql([1, 2])', { items: [{ id: 1 }, {}, { id: 2 }] }],
  ['pm.expect(j.sizes.find((size) => size < 5)).to.be.ok', { sizes: [0, 9] }, { sizes: [1, 9] }],
  ['pm.expect(j.count % 2).to.eql(0)', { count: -4 }],
  ['pm.expect(j.self).to.eql("" + j.id)', { self: 7 }, { self: '7' }],
];

/** Each sets `v` after a response, with what the next request then sends. */
export const values = [
  ['pm.globals.set("v", j.items.find((item) => item.kind === "pen").id)', /^2$/],
  ['pm.globals.set("v", j.items.filter((item) => item.price > 1 && item.id !== 1)[0].kind)', /^pen$/],
  ['pm.globals.set("v", j.items.find((item) => item.id == pm.variables.get("two")).kind)', /^pen$/],
  ['pm.globals.set("v", j.items.find((item) => item.kind === pm.variables.get("kind")).id)', /^2$/],
  ['pm.globals.set("v", j.items.find((item) => item.id == "2").id)', /^2$/],
  ['j.items.forEach((item) => { if (item.price > 1) pm.globals.set("v", item.kind) })', /^pen$/],
  ['for (const item of j.items) if (item.price > 1) { pm.globals.set("v", item.kind); break }', /^book$/],
  [
    'pm.expect(pm.response.code).to.be.oneOf([200, 409]); if (pm.response.code === 200) pm.globals.set("v", j.id)',
    /^7$/,
  ],
  ['pm.globals.set("v", j.id); if (pm.response.code === 401) pm.globals.unset("v")', /^7$/],
  ['pm.globals.set("v", `${"A b".toLowerCase().replace(/\\s/g, "-")}${[3, 4].reduce((a, b) => a + b, 0)}`)', /^a-b7$/],
  [
    'let s = ""; for (let i = 0; i < 9; i++) s += "XYZ12".charAt(Math.floor(Math.random() * 5)); pm.globals.set("v", s)',
    /^[XYZ12]{9}$/,
  ],
  ['const list = [1, 2, 3]; list.forEach(() => list.pop()); pm.globals.set("v", list.length)', /^1$/],
  ['pm.environment.set("w", "e"); pm.globals.set("w", "g"); pm.globals.set("v", pm.variables.get("w"))', /^e$/],
  ['const name = j.nick || j.name || j.kind || ""; if (name) pm.globals.set("v", name)', /^Ada$/],
  ['pm.globals.set("v", (j.user.email || "").replace(/^ADA@\\s*/i, "").replace(/\\./g, "-"))', /^example-com$/],
  ['pm.globals.set("v", parseInt(pm.variables.get("n")) > 3 ? "many" : "few")', /^many$/],
  ['pm.globals.set("v", pm.request.body ? pm.request.body.mode : pm.request.headers.has("Content-Type"))', /^false$/],
  ['pm.globals.set("user", { id: j.id }); pm.globals.set("v", pm.globals.get("user").id)', /^7$/],
  ['pm.globals.set("v", "a"); pm.globals.unset("v")', /^\{\{v\}\}$/],
  ['pm.environment.set("v", "a"); postman.clearEnvironmentVariables()', /^\{\{v\}\}$/],
  ['pm.globals.set("v", j.items.map((item) => item.id))', /^1,2$/],
  ['pm.globals.set("v", `tags=${j.tags.join()}`)', /^tags=a,b$/],
  ['if (!j.error && !pm.response.text().includes("error")) pm.globals.set("v", j.id)', /^7$/],
  ['pm.globals.set("v", "good"); if (pm.response.code !== 200) pm.globals.set("v", "bad")', /^good$/],
  ['pm.globals.set("v", require("btoa")(j.name + ":" + j.id))', /^QWRhOjc=$/],
  ['pm.globals.set("v", data.kind)', /^pen$/],
  ['const r = Math.random() * 1000; pm.globals.set("v", `${r.toFixed(2)} ${r.toFixed(2)}`)', /^(\S+) \1$/],
  [
    `const saved = JSON.parse(pm.variables.replaceIn('{"u": "{{$randomUserName}}"}'));
    pm.globals.set("v", JSON.stringify({ name: saved.u }))`,
    /^\{"name":"x\w{9}"\}$/,
  ],
  [`pm.globals.set("v", JSON.stringify(j.tags).replace(/['"\\[\\]]+/g, ""))`, /^a,b$/],
  ['pm.globals.set("v", j.email || j.user.email)', /^ada@example.com$/],
  ['pm.globals.set("v", (j.data && j.data.id) || j.id || null)', /^7$/],
  ['const d = j.data || j; if (d.id) pm.globals.set("v", d.id)', /^7$/],
  ['const d = j.user || j; pm.globals.set("v", d.email)', /^ada@example.com$/],
  ['if (j.nick) pm.globals.set("v", j.nick); else if (j.user?.email) pm.globals.set("v", j.user.email)', /^ada@/],
  ['if (j.id) pm.globals.set("v", j.id); if (j.name) pm.globals.set("v", j.name)', /^Ada$/],
  ['pm.globals.set("v", (Math.random() * 100 + 10).toFixed(2))', /^[1-9]\d\.\d\d$/],
  ['pm.globals.set("v", (Math.random() - 9).toFixed(1))', /^-9\.0$/],
  ['pm.globals.set("v", pm.variables.get("n").endsWith("5") ? "five" : "other")', /^five$/],
  [
    `pm.globals.set("v", "xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx".replace(/[xy]/g, (c) => {
      const r = Math.random() * 16 | 0; return (c == "x" ? r : r & 3 | 8).toString(16); }))`,
    /^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/,
  ],
  ['pm.globals.set("v", Math.random() > 0.5 ? "a" : "b")', /^[ab]$/],
  [
    'const d = new Date("2026-01-30"); d.setDate(d.getDate() + 3); d.setUTCHours(10, 0, 0, 0); pm.globals.set("v", d)',
    /^2026-02-02T10:00:00.000Z$/,
  ],
];
