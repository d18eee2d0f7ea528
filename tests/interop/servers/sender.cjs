// A seller that reports each buy through the SDK's webhook emitter, which signs and retries.
// Its keys are on a second port, since brand_json_url has to be HTTPS.
const crypto = require('node:crypto');
const fs = require('node:fs');
const https = require('node:https');
const { createWebhookEmitter, verifyApiKey } = require('@adcp/sdk/server/legacy/v5');
const { booking, serveStub } = require('./stub.cjs');

const { ADCP_AUTH_TOKEN, PORT, SITE_CERT, SITE_KEY, SITE_PORT } = process.env;
const site = `https://127.0.0.1:${SITE_PORT}`;

const pair = crypto.generateKeyPairSync('ed25519');
const about = { kid: 'sender-1', use: 'sig', alg: 'EdDSA', adcp_use: 'request-signing' };
const jwk = (half, use) => ({ ...pair[half].export({ format: 'jwk' }), ...about, key_ops: [use] });

const documents = {
  '/keys.json': { keys: [jwk('publicKey', 'verify')] },
  '/.well-known/brand.json': {
    agents: [{ id: 'sender', type: 'sales', url: `http://127.0.0.1:${PORT}/mcp`, jwks_uri: `${site}/keys.json` }],
  },
};

const emitter = createWebhookEmitter({
  publisherScope: 'sender',
  tenantScope: 'everyone',
  signerKey: { alg: 'ed25519', keyid: about.kid, privateKey: jwk('privateKey', 'sign') },
  retries: { initialDelayMs: 50, maxDelayMs: 200, maxAttempts: 6, jitter: 0 },
  fetch, // the default refuses loopback, which is all that this network has
});

function onCreate(request) {
  const config = request.push_notification_config;
  if (!config) return booking();
  const task = { task_id: crypto.randomUUID(), task_type: 'create_media_buy', operation_id: config.operation_id };
  const finish = () => {
    const result = { ...booking(), status: 'completed' };
    const payload = { ...task, status: 'completed', timestamp: result.confirmed_at, result };
    emitter.emit({ delivery_id: task.task_id, url: config.url, payload }).catch(console.error);
  };
  setTimeout(finish, 100);
  return { task_id: task.task_id, status: 'submitted' };
}

const tls = { key: fs.readFileSync(SITE_KEY), cert: fs.readFileSync(SITE_CERT) };
const publisher = https.createServer(tls, ({ url }, response) => {
  response.writeHead(url in documents ? 200 : 404, { 'content-type': 'application/json' });
  response.end(JSON.stringify(documents[url] ?? {}));
});

publisher.listen(Number(SITE_PORT), '127.0.0.1', () =>
  serveStub({
    onCreate,
    authenticate: verifyApiKey({ keys: { [ADCP_AUTH_TOKEN]: { principal: 'buyer' } } }),
    capabilities: {
      overrides: {
        webhook_signing: { supported: true, algorithms: ['ed25519'], profile: 'adcp/webhook-signing/v1' },
        identity: { brand_json_url: `${site}/.well-known/brand.json` },
      },
    },
  })
);
