// The SDK's request verifier, in the state that the suite's signed-requests test kit asks for.
// PROTOCOL is mcp, or raw for a URL per operation. DIGEST_POLICY is its covers_content_digest.
const path = require('node:path');
const express = require('express');
const sdk = require('@adcp/sdk/signing/server');
const { serveStub } = require('./stub.cjs');

const { COMPLIANCE_DIR, DIGEST_POLICY = 'either', PORT, PROTOCOL } = process.env;

const { keys } = require(path.join(COMPLIANCE_DIR, 'test-vectors/request-signing/keys.json'));
for (const key of keys) delete key._private_d_for_test_only;

const state = {
  jwks: new sdk.StaticJwksResolver(keys),
  revocationStore: new sdk.InMemoryRevocationStore({ revoked_jtis: [], revoked_kids: ['test-revoked-2026'] }),
  replayStore: new sdk.InMemoryReplayStore({ maxEntriesPerKeyid: 100 }),
};
const policy = {
  supported: true,
  required_for: ['create_media_buy'],
  protocol_methods_required_for: ['tasks/cancel'],
  covers_content_digest: DIGEST_POLICY,
};

function serveRaw() {
  const verify = sdk.createExpressVerifier({
    ...state,
    adcpVersion: '3.1',
    capability: policy,
    resolveOperation: request => path.posix.basename(request.path),
  });
  const app = express().use(express.text({ type: '*/*' }), (request, response, next) => {
    request.rawBody = request.body ?? '';
    verify(request, response, error => (error ? next(error) : response.json({ accepted: true })));
  });
  app.listen(Number(PORT), '127.0.0.1');
}

if (PROTOCOL === 'raw') serveRaw();
else serveStub({ signedRequests: state, capabilities: { request_signing: policy } });
