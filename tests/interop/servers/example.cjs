// Runs one of the SDK's example agents, unchanged. With PROTOCOL=a2a, the `serve` that the
// example imports puts it behind the SDK's A2A adapter.
const express = require('express');
const sdk = require('@adcp/sdk/server');

function serveOverA2A(createAgent, { port, authenticate }) {
  const host = `127.0.0.1:${port}`;
  const identify = async request => {
    try {
      return await authenticate(request);
    } catch {
      return null;
    }
  };
  const adapter = sdk.createA2AAdapter({
    server: createAgent({ host, taskStore: new sdk.InMemoryTaskStore() }),
    agentCard: { name: 'example', description: 'An SDK example', version: '1', url: `http://${host}/a2a` },
    async authenticate(request) {
      const { token, principal, scopes = [], extra, credential } = await identify(request);
      return { token, scopes, clientId: principal, extra: { ...extra, credential } };
    },
  });
  const app = express().use(express.json({ limit: '8mb' }));
  // The adapter would refuse with HTTP 200, where A2A asks for a 401.
  app.use('/a2a', async (request, response, next) => {
    if (request.method === 'GET' || (await identify(request))) next();
    else response.set('WWW-Authenticate', 'Bearer realm="example"').sendStatus(401);
  });
  adapter.mount(app);
  app.listen(port, '127.0.0.1');
}

if (process.env.PROTOCOL === 'a2a') {
  require.cache[require.resolve('@adcp/sdk/server')].exports = { ...sdk, serve: serveOverA2A };
}
require('tsx/cjs');
require(process.argv[2]);
