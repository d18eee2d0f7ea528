// An MCP seller that sells nothing, to carry one feature of the SDK.
const sdk = require('@adcp/sdk/server/legacy/v5');

let sold = 0;

exports.booking = () => ({
  media_buy_id: `buy-${++sold}`,
  revision: 1,
  media_buy_status: 'pending_creatives',
  confirmed_at: new Date().toISOString(),
  packages: [],
});

exports.serveStub = ({ onCreate = exports.booking, authenticate, ...feature }) => {
  const idempotency = sdk.createIdempotencyStore({ backend: sdk.memoryBackend() });
  const create = ({ taskStore }) =>
    sdk.createAdcpServer({
      name: 'stub',
      version: '1.0.0',
      adcpVersion: '3.1.18',
      // The signing vectors are not whole requests.
      validation: { requests: 'off', responses: 'off' },
      resolveSessionKey: () => 'everyone',
      mediaBuy: {
        getProducts: async () => ({ cache_scope: 'public', products: [] }),
        createMediaBuy: async request => onCreate(request),
      },
      idempotency,
      taskStore,
      ...feature,
    });
  sdk.serve(create, { authenticate, port: Number(process.env.PORT) });
};
