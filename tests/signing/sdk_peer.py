"""Run by an interpreter that has the `adcp` SDK: verifies a message, and signs it afresh."""

import json
import sys
import time

from adcp.signing.crypto import private_key_from_jwk
from adcp.signing.signer import sign_request
from adcp.signing.verifier import VerifierCapability, VerifyOptions, verify_request_signature
from adcp.signing.webhook_signer import sign_webhook
from adcp.signing.webhook_verifier import WebhookVerifyOptions, verify_webhook_signature


def answer(case):
    message = {"method": "POST", "url": case["url"], "body": case["body"].encode()}
    public = {name: value for name, value in case["jwk"].items() if name != "d"}
    keys = {public["kid"]: public}.get
    signing = message | {
        "headers": {"content-type": "application/json"},
        "private_key": private_key_from_jwk(case["jwk"]),
        "key_id": public["kid"],
        "alg": case["algorithm"],
    }
    if case["version"] is None:
        options = WebhookVerifyOptions(jwks_resolver=keys)
        signer = verify_webhook_signature(**message, headers=case["headers"], options=options)
        signed = sign_webhook(**signing)
    else:
        options = VerifyOptions(
            now=time.time(),
            capability=VerifierCapability(covers_content_digest="required"),
            operation="create_media_buy",
            jwks_resolver=keys,
            signing_profile_version=case["version"],
        )
        signer = verify_request_signature(**message, headers=case["headers"], options=options)
        signed = sign_request(
            **signing, cover_content_digest=True, signing_profile_version=case["version"]
        )
    return {"verified": signer.key_id, "headers": signing["headers"] | signed.as_dict()}


if __name__ == "__main__":
    json.dump([answer(case) for case in json.load(sys.stdin)], sys.stdout)
