id: extra_account_settings
title: Using and changing an account
summary: A declared account answers to its brand and operator, and neither an update nor a dry run makes a new one.
track: extra
introduced_in: "3.1"
required_tools: [sync_accounts]
prerequisites: {test_kit: test_kits/extra.yaml}
phases:
  # A seller may decline any of these. The rules judge what it answers.
  - id: declaring
    optional: true
    steps:
      - id: declare
        title: Declare an account with a billing entity and bank details
        task: sync_accounts
        doc_ref: &sync /accounts/tasks/sync_accounts
        sample_request:
          accounts:
            - brand: &brand {domain: acmeoutdoor.example}
              operator: settings.pinnacle-agency.example
              billing: operator
              billing_entity:
                legal_name: Pinnacle Agency
                bank: {account_holder: Pinnacle Agency, iban: GB82WEST12345698765432}
        context_outputs: [{name: declared, path: "accounts[0]"}]
        validations: [{check: status_code}]

      - id: terms
        title: Ask for payment terms, which are granted or refused
        task: sync_accounts
        doc_ref: *sync
        sample_request:
          accounts: [{brand: *brand, operator: terms.pinnacle-agency.example, billing: operator, payment_terms: net_90}]
        validations: [{check: status_code}]

      - id: rehearse
        title: Rehearse the declaration of another account
        task: sync_accounts
        doc_ref: *sync
        sample_request:
          dry_run: true
          accounts: [{brand: {domain: rehearsal.example}, operator: pinnacle-agency.example, billing: operator}]
        validations: [{check: status_code}]

      - id: read_rehearsed
        title: List the sandbox accounts, which leave out the rehearsed one
        task: list_accounts
        doc_ref: *sync
        sample_request: {sandbox: true}
        validations: [{check: status_code}]

  - id: using
    optional: true
    skip_if: "!context.declared || context.declared.status != 'active'"
    steps:
      - id: read_back
        title: List that account alone
        task: list_accounts
        doc_ref: /accounts/tasks/list_accounts
        sample_request: {account: &account {brand: *brand, operator: settings.pinnacle-agency.example}}
        validations: [{check: status_code}]

      - id: products
        title: Name the account by brand and operator to get_products
        task: get_products
        doc_ref: &keys /building/by-layer/L2/accounts-and-agents#account-scope
        sample_request: {account: *account}
        validations: [{check: status_code}]

      - id: signals
        title: Name the account by brand and operator to get_signals
        task: get_signals
        doc_ref: *keys
        sample_request: {account: *account}
        validations: [{check: status_code}]

      - id: creatives
        title: Name the account by brand and operator to list_creatives
        task: list_creatives
        doc_ref: *keys
        sample_request: {account: *account, pagination: {max_results: 1}}
        validations: [{check: status_code}]

  - id: updating
    skip_if: "!context.declared || context.declared.status != 'active'"
    steps:
      - id: update_known
        title: A settings update is served, or refused as a mode that the seller lacks
        task: sync_accounts
        doc_ref: *sync
        negative_path: payload_well_formed
        sample_request: {accounts: [{account: *account, payment_terms: net_30}]}
        validations:
          - check: refused_or_excludes
            path: "accounts[*].errors[*].code"
            allowed_values: [INVALID_REQUEST, UNSUPPORTED_FEATURE]
            params: {codes: [UNSUPPORTED_PROVISIONING, PAYMENT_TERMS_NOT_SUPPORTED, PERMISSION_DENIED, SCOPE_INSUFFICIENT]}

  - id: stale
    releases: ["3.2+"]
    requires_capability: {path: account.identity_updates.supported, equals: true}
    skip_if: "!context.declared.revision"
    steps:
      - id: stale_revision
        title: A settings update with another revision than the account's is refused
        task: sync_accounts
        doc_ref: *sync
        negative_path: payload_well_formed
        sample_request: {accounts: [{account: *account, revision: 999999, payment_terms: net_30}]}
        validations:
          - {check: refused_or_excludes, path: "accounts[*].action", allowed_values: [created, updated, unchanged]}

  - id: unknown
    steps:
      - id: update_unknown
        title: A settings update of an account that does not exist is refused
        task: sync_accounts
        doc_ref: *sync
        negative_path: payload_well_formed
        sample_request:
          accounts: [{account: {brand: {domain: never-declared.example}, operator: pinnacle-agency.example}, payment_terms: net_30}]
        validations:
          - check: refused_or_excludes
            path: "accounts[*].action"
            allowed_values: [created, updated, unchanged]
            params:  # the first code keeps the account from being declared beforehand
              codes:
                [ACCOUNT_NOT_FOUND, UNSUPPORTED_PROVISIONING, ACCOUNT_SETUP_REQUIRED, PAYMENT_TERMS_NOT_SUPPORTED,
                 PERMISSION_DENIED, SCOPE_INSUFFICIENT, INVALID_REQUEST, VALIDATION_ERROR, UNSUPPORTED_FEATURE]
