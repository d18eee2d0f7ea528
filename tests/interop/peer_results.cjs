// Preloaded into the peer. Its JSON report has no step ids and leaves out the security track, so
// this saves the results from which it computes its totals, to $PEER_RESULTS. It alters none.
const fs = require('node:fs');

const TOTALS = 'function buildSummary(tracks, storyboardResults = []) {';
const SAVE = 'require("fs").writeFileSync(process.env.PEER_RESULTS, JSON.stringify(storyboardResults));';

const loadScript = require.extensions['.js'];
require.extensions['.js'] = (module, file) => {
  if (!file.endsWith('/testing/compliance/comply.js')) return loadScript(module, file);
  module._compile(fs.readFileSync(file, 'utf8').replace(TOTALS, TOTALS + SAVE), file);
};
