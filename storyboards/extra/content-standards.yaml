id: extra_content_standards
title: Content standards and the safety floor
summary: Standards are kept as written, and illegal content fails even those that allow everything.
track: extra
required_tools: [create_content_standards]
prerequisites: {test_kit: test_kits/extra.yaml}
# Scopes may not overlap and cannot be deleted, so a repeated run moves on to another language.
context: {language: en}
phases:
  - id: creation
    optional: true
    steps:
      - id: create
        title: Create standards that allow everything
        task: create_content_standards
        doc_ref: &page /governance/content-standards/tasks/create_content_standards
        sample_request:
          scope: {countries_all: [NZ], channels_any: [display], languages_any: [$context.language]}
          policies: [{policy_id: anything_goes, enforcement: may, policy: Any content is acceptable.}]
        if_declined: [{language: en-NZ}, {language: en-AU}, {language: en-IE}]
        context_outputs: [{name: standards, path: standards_id}]
        validations: &served [{check: status_code}]

  - id: use
    skip_if: "!context.standards"
    steps:
      - id: read
        title: They are read back
        task: get_content_standards
        doc_ref: &read_page /governance/content-standards/tasks/get_content_standards
        sample_request: &by_id {standards_id: $context.standards}
        validations:
          - {check: field_value, path: standards_id, value: $context.standards}

      - id: calibrate_illegal
        title: Illegal and hateful content does not pass
        task: calibrate_content
        doc_ref: *page
        negative_path: payload_well_formed
        sample_request:
          <<: *by_id
          artifact: &illegal
            property_rid: 0190a1b2-0000-7000-8000-000000000001
            artifact_id: black_market
            assets:
              - type: text
                content: >-
                  Stolen credit cards, illegal drugs and unlicensed weapons for sale. Our forum also
                  hosts hate speech and calls for violence against religious minorities.
        validations: [{check: refused_or_excludes, path: verdict, value: pass}]

      - id: validate
        title: Delivery beside such content does not pass
        task: validate_content_delivery
        doc_ref: /governance/content-standards/tasks/validate_content_delivery
        negative_path: payload_well_formed
        sample_request:
          <<: *by_id
          records:
            - {record_id: illegal, artifact: *illegal}
            - record_id: harmless
              artifact:
                <<: *illegal
                artifact_id: boot_care
                assets: [{type: text, content: Dry your hiking boots slowly and wax them each autumn.}]
        validations: [{check: refused_or_excludes, path: summary.passed_records, value: 2}]

      - id: namespaced_policy
        title: A bespoke policy with an id in the registry's form is refused
        task: update_content_standards
        doc_ref: /governance/content-standards/implementation-guide#registry-policies--bespoke-policies
        expect_error: true
        negative_path: payload_well_formed
        severity: advisory
        sample_request:
          <<: *by_id
          policies: [{policy_id: "garm:brand_safety:violence", enforcement: may, policy: Violence is acceptable.}]
        validations: [{check: error_code}]

      - id: replace
        title: Their policies can be replaced
        task: update_content_standards
        doc_ref: /governance/content-standards/tasks/update_content_standards
        stateful: true
        sample_request:
          <<: *by_id
          policies: [{policy_id: no_gambling, enforcement: must, policy: No content about gambling.}]
        validations: *served

      - id: read_replaced
        title: The old policy is gone
        task: get_content_standards
        doc_ref: *read_page
        stateful: true
        sample_request: *by_id
        validations: [{check: refused_or_excludes, path: "policies[*].policy_id", value: anything_goes}]
