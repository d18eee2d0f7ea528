id: extra_creative_features
title: Evaluating a creative
summary: An evaluation holds the features asked for, and the payload is no proof of who is calling.
track: extra
required_tools: [get_creative_features]
prerequisites: {test_kit: test_kits/extra.yaml}
phases:
  - id: evaluation
    optional: true
    steps:
      - id: evaluate
        title: Evaluate every feature of a banner
        task: get_creative_features
        doc_ref: &page /governance/creative/get_creative_features
        sample_request:
          account: &account {brand: {domain: acmeoutdoor.example}, operator: pinnacle-agency.example}
          creative_manifest: &manifest
            format_id: {agent_url: "https://creative.adcontextprotocol.org", id: display_300x250}
            assets:
              image: {asset_type: image, url: "https://acmeoutdoor.example/boots.png", width: 300, height: 250}
        context_outputs: [{name: feature, path: "results[0].feature_id"}]
        validations: &served [{check: status_code}]

      - id: evaluate_one
        title: Evaluate one of them
        task: get_creative_features
        doc_ref: *page
        sample_request: {account: *account, creative_manifest: *manifest, feature_ids: [$context.feature]}
        validations: *served

  # An evaluator may be open to everyone, and then nothing is gained by claiming to be somebody.
  - id: openness
    releases: ["3.1+"]
    optional: true
    skip_if: "!context.feature"
    steps:
      - id: evaluate_anonymously
        title: See whether it needs a credential
        task: get_creative_features
        doc_ref: &identity /governance/creative/get_creative_features#authentication-when-used-as-a-build-evaluator
        auth: none
        negative_path: payload_well_formed
        sample_request: {creative_manifest: *manifest}
        context_outputs: [{name: is_open, path: "results[*]", where: [{path: /feature_id, operator: present}]}]

  - id: identity
    releases: ["3.1+"]
    skip_if: "!context.feature || context.is_open"
    steps:
      - id: claim_identity
        title: An account and an agent's URL in the payload do not replace a credential
        task: get_creative_features
        doc_ref: *identity
        auth: none
        expect_error: true
        negative_path: payload_well_formed
        sample_request:
          account: *account
          creative_manifest: *manifest
          context: &claim {agent_url: "https://pinnacle-agency.example"}
          ext: *claim
