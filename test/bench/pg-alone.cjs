// The least that a runner on Node and pg must do: parse a manifest, and send each query in a transaction of its own.
const { readFileSync } = require('node:fs');
// Without this, pg loads all of fetch on Node 20.
globalThis.navigator ??= { userAgent: 'Node.js' };
const { Client } = require('pg');

const [url, manifest] = process.argv.slice(2);
const tests = JSON.parse(readFileSync(manifest, 'utf8')).tests.values();

async function work() {
  const client = new Client(url);
  await client.connect();
  for (const { spec } of tests) await client.query(`BEGIN READ ONLY; ${spec.query}; ROLLBACK`);
}

Promise.all(Array.from({ length: 3 }, work)).then(() => process.exit());
