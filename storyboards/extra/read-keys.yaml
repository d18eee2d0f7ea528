# A rule compares the retry's reply with the first.
id: extra_read_keys
title: Reads that carry an idempotency key
summary: A read is replayed under its key, however its numbers are spelt, and another read is a conflict.
track: extra
introduced_in: "3.1"
requires_capability: {path: adcp.idempotency.supported, equals: true}
prerequisites: {test_kit: test_kits/extra.yaml}
phases:
  - id: reading
    optional: true
    steps:
      - id: read
        title: Read under a new key
        task: &task $test_kit.auth.probe_task
        task_default: list_creatives
        doc_ref: &page /building/by-layer/L1/security#idempotency
        sample_request: {idempotency_key: &key "$generate:uuid_v4#read", ext: {adcp_grade: {size: 1}}}
        context_outputs: [{name: reply, path: ""}]
        validations: [{check: status_code}]

  - id: reuse
    skip_if: "!context.reply"
    steps:
      - id: retry
        title: The same read under that key is a replay
        task: *task
        task_default: list_creatives
        doc_ref: *page
        sample_request: {idempotency_key: *key, ext: {adcp_grade: {size: 1.0}}}
        validations: [{check: status_code}]

      - id: other_payload
        title: Another read under that key is a conflict
        task: *task
        task_default: list_creatives
        doc_ref: *page
        expect_error: true
        negative_path: payload_well_formed
        sample_request: {idempotency_key: *key, ext: {adcp_grade: {size: 2}}}
        validations: [{check: error_code, value: IDEMPOTENCY_CONFLICT}]
