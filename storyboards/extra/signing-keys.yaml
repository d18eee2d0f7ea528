id: extra_signing_keys
title: Published signing keys
summary: Each published signing key is fit for use, and a revocation list, if there is one, is signed and current.
track: extra
requires_capability: {path: identity.brand_json_url, present: true}
phases:
  - id: documents
    steps:
      - id: key_set
        title: Each signing key has its own kid, its purpose and a fitting algorithm
        task: assert_jwks_well_formed
        doc_ref: /building/by-layer/L1/security#agent-key-publication

      - id: revocation_list
        title: The revocation list is signed, names its origin and is up to date
        task: assert_revocation_list_sound
        doc_ref: /building/by-layer/L1/security#transport-revocation
