# Comes first, so that a seller who wants accounts declared knows the two that the others use.
id: extra_accounts
title: Declaring and listing accounts
summary: Declaring accounts is safe to retry, and their list pages.
track: extra
required_tools: [sync_accounts, list_accounts]
prerequisites: {test_kit: test_kits/extra.yaml}
phases:
  - id: declaring
    optional: true
    steps:
      - id: declare
        title: Declare two sandbox accounts
        task: sync_accounts
        doc_ref: /accounts/tasks/sync_accounts
        sample_request: &declaration
          idempotency_key: $generate:uuid_v4#declaration
          accounts:
            - &first
              brand: {domain: acmeoutdoor.example}
              operator: pinnacle-agency.example
              billing: operator
            - {brand: {domain: novamotors.example}, operator: pinnacle-agency.example, billing: operator}
          context: {Note: " Zoë's 広告 ", ratio: 0.25, flag: false, trail: [3, 1, {}]}
        context_outputs: [{name: declared, path: accounts}]
        validations: [{check: status_code}]

  - id: retrying
    skip_if: "!context.declared || context.declared[0].action == 'failed'"
    requires_capability: {path: adcp.idempotency.supported, equals: true}
    steps:
      - id: retry
        title: The same declaration again succeeds
        task: sync_accounts
        doc_ref: &idempotency /building/by-layer/L1/security#idempotency
        sample_request: *declaration
        validations: [{check: status_code}]

      - id: reuse_key
        title: Another declaration under the same key is a conflict
        task: sync_accounts
        doc_ref: *idempotency
        expect_error: true
        negative_path: payload_well_formed
        sample_request: {idempotency_key: "$generate:uuid_v4#declaration", accounts: [*first]}
        validations: [{check: error_code, value: IDEMPOTENCY_CONFLICT}]

      - id: missing_key
        title: A declaration with no idempotency key is refused
        task: sync_accounts
        doc_ref: *idempotency
        expect_error: true
        negative_path: schema_invalid
        omit_idempotency_key: true
        sample_request: {accounts: [*first]}
        validations: [{check: error_code, allowed_values: [INVALID_REQUEST, VALIDATION_ERROR]}]

  - id: bank_details
    optional: true
    steps:
      - id: rehearse
        title: Rehearse a declaration with bank details, which must not come back
        task: sync_accounts
        doc_ref: /accounts/tasks/sync_accounts
        sample_request:
          dry_run: true
          accounts:
            - brand: {domain: acmeoutdoor.example}
              operator: pinnacle-agency.example
              billing: operator
              billing_entity:
                legal_name: Pinnacle Agency
                bank: {account_holder: Pinnacle Agency, iban: GB82WEST12345698765432}
        validations: [{check: status_code}]

  - id: listing
    steps:
      - id: first_page
        title: Accounts can be listed one at a time
        task: list_accounts
        doc_ref: &listing /accounts/tasks/list_accounts
        sample_request: {pagination: {max_results: 1}}
        context_outputs: [{name: page, path: ""}]
        validations: [{check: status_code}]

  - id: paging
    skip_if: "!context.page.pagination.cursor"
    steps:
      - id: second_page
        title: The cursor leads to another account
        task: list_accounts
        doc_ref: *listing
        sample_request: {pagination: {max_results: 1, cursor: $context.page.pagination.cursor}}
        validations: [{check: array_length, path: accounts, min: 1}]
