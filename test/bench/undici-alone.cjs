// The least that a runner on Node and undici must do: parse a manifest, send its requests, and parse their answers.
const { readFileSync } = require('node:fs');
const Client = require('undici/lib/dispatcher/client.js');

const [origin, manifest] = process.argv.slice(2);
const tests = JSON.parse(readFileSync(manifest, 'utf8')).tests.values();

const get = (client, path) =>
  new Promise((resolve, onError) => {
    let body = '';
    const onData = (chunk) => {
      body += chunk;
    };
    const onComplete = () => resolve(JSON.parse(body));
    client.dispatch({ method: 'GET', path }, { onConnect() {}, onHeaders() {}, onData, onComplete, onError });
  });

async function work() {
  const client = new Client(origin, { headersTimeout: 0, bodyTimeout: 0 });
  for (const { spec } of tests) await get(client, spec.path);
}

Promise.all(Array.from({ length: 16 }, work)).then(() => process.exit());
