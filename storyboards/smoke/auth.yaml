id: smoke_auth
title: Authentication
summary: A task that shows an account's data is closed to callers without a good credential.
track: smoke
prerequisites:
  test_kit: test_kits/smoke.yaml
phases:
  - id: refusals
    steps:
      - id: no_credential
        title: A caller with no credential is refused
        task: $test_kit.auth.probe_task
        task_default: list_creatives
        auth: none
        expect_error: true
        validations:
          - {check: http_status_in, allowed_values: [401, 403]}
          - {check: on_401_require_header, value: www-authenticate}

      - id: wrong_credential
        title: A caller with a made-up token is refused
        task: $test_kit.auth.probe_task
        task_default: list_creatives
        auth: {type: api_key, value_strategy: random_invalid}
        expect_error: true
        validations:
          - {check: http_status_in, allowed_values: [400, 401, 403]}
          - {check: on_401_require_header, value: www-authenticate}
