// Preloaded into the peer. Its report has no step ids and leaves out the security track, so this
// adds the results from which it computes its totals, as `summary.storyboards`. It alters none.
const fs = require('node:fs');

// Replaces a piece of a module's text as it is loaded.
exports.patch = (path, before, after) => {
  const loadScript = require.extensions['.js'];
  require.extensions['.js'] = (module, file) => {
    if (!file.endsWith(path)) return loadScript(module, file);
    const source = fs.readFileSync(file, 'utf8');
    if (!source.includes(before)) throw new Error(`${file} no longer has: ${before}`);
    module._compile(source.replace(before, after), file);
  };
};

const TOTALS = 'function buildSummary(tracks, storyboardResults = []) {';
exports.patch(
  '/testing/compliance/comply.js',
  TOTALS,
  `${TOTALS} return { ...totalsOnly(tracks, storyboardResults), storyboards: storyboardResults }; }
   function totalsOnly(tracks, storyboardResults) {`
);
