id: extra_account_billing
title: Financials, usage and governance of an account
summary: Nothing is shown, billed or registered for an account that does not exist.
track: extra
required_tools: [get_account_financials, report_usage, sync_governance]
prerequisites: {test_kit: test_kits/extra.yaml}
phases:
  - id: own
    optional: true  # an account that the seller does not invoice has none
    steps:
      - id: financials
        title: Ask for the account's financials
        task: get_account_financials
        doc_ref: &financials /accounts/tasks/get_account_financials
        sample_request: {account: &account {brand: {domain: acmeoutdoor.example}, operator: pinnacle-agency.example}}
        validations: [{check: status_code}]

  - id: unknown
    steps:
      - id: financials_unknown
        title: An account that does not exist has no financials
        task: get_account_financials
        doc_ref: *financials
        expect_error: true
        negative_path: payload_well_formed
        sample_request: {account: &unknown {account_id: no-such-account}}
        validations: [{check: error_code}]

      - id: usage_unknown
        title: Usage of an account that does not exist is not accepted
        task: report_usage
        doc_ref: &usage /accounts/tasks/report_usage
        negative_path: payload_well_formed
        sample_request:
          reporting_period: &period {start: "2025-01-01T00:00:00Z", end: "2025-01-31T23:59:59Z"}
          usage: [{account: *unknown, vendor_cost: 0, currency: USD}]
        validations: [{check: refused_or_excludes, path: accepted, value: 1, severity: advisory}]

      - id: usage_incomplete
        title: A usage record with no cost or currency is not accepted
        task: report_usage
        doc_ref: *usage
        negative_path: schema_invalid
        sample_request: {reporting_period: *period, usage: [{account: *account}]}
        validations: [{check: refused_or_excludes, path: accepted, value: 1}]

      - id: govern_unknown
        title: No governance agent is registered for an account that is not the caller's
        task: sync_governance
        doc_ref: /accounts/tasks/sync_governance#authorization
        negative_path: payload_well_formed
        sample_request:
          accounts:
            - account: *unknown
              governance_agents:
                - url: https://governance.example/mcp
                  authentication: {schemes: [Bearer], credentials: made-up-for-this-test-and-opens-nothing}
        validations: [{check: refused_or_excludes, path: "accounts[*].status", value: synced}]
