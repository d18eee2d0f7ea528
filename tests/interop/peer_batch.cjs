// node peer_batch.cjs SDK LANES: has the peer grade many agents, and pays for its start-up once.
// LANES is a JSON file of lists of {url, options, results}. The lists run side by side, and the
// jobs of a list in turn. `comply` is the function behind `adcp storyboard run`.
const fs = require('node:fs');
const { patch } = require('./peer_results.cjs');

// Each run would throw the compiled schemas away, and spend most of its time compiling them again.
const SCOPE = 'next.set(alias, root);';
patch('/validation/schema-loader.js', `${SCOPE}\n    clearStatesForBundle(alias);`, SCOPE);

const [sdk, lanes] = process.argv.slice(2);
const { comply } = require(`${sdk}/dist/lib/testing/compliance/index.js`);
const { setAgentTesterLogger } = require(`${sdk}/dist/lib/testing/client.js`);

const quiet = () => {};
setAgentTesterLogger({ info: quiet, error: quiet, warn: quiet, debug: quiet });

async function inTurn(jobs) {
  for (const { url, options, results } of jobs) {
    const { summary } = await comply(url, options);
    fs.writeFileSync(results, JSON.stringify(summary.storyboards ?? []));
  }
}

Promise.all(JSON.parse(fs.readFileSync(lanes)).map(inTurn)).then(() => process.exit(0));
