"""Ed25519 and P-256 keys as JWKs: signing with a private one, and checking a public one."""

from typing import Any, NamedTuple

from joserfc.errors import JoseError
from joserfc.jwk import JWKRegistry
from joserfc.jws import JWSRegistry

from adcp_grade.core.jsonvalue import JsonObject, as_list, show
from adcp_grade.signing.profiles import SignatureError


class Algorithm(NamedTuple):
    """What a JWK for the algorithm says of itself."""

    alg: str
    kty: str
    crv: str


# By the name that RFC 9421 gives each.
ALGORITHMS = {
    "ed25519": Algorithm("EdDSA", "OKP", "Ed25519"),
    "ecdsa-p256-sha256": Algorithm("ES256", "EC", "P-256"),
}


class SigningKey:
    """A private JWK. Raises ValueError if it is not a usable Ed25519 or P-256 key."""

    def __init__(self, jwk: JsonObject) -> None:
        curves = {algorithm.crv: name for name, algorithm in ALGORITHMS.items()}
        if str(jwk.get("crv")) not in curves or not jwk.get("d") or not jwk.get("kid"):
            raise ValueError("a signing key needs 'kid', 'd' and the curve Ed25519 or P-256")
        self.keyid = str(jwk["kid"])
        self.algorithm = curves[jwk["crv"]]
        self.public_jwk = {name: value for name, value in jwk.items() if name != "d"}
        self._key = _import_key(jwk, ("kty", "crv", "x", "y", "d"))

    @classmethod
    def generate(
        cls, keyid: str, algorithm: str = "ed25519", adcp_use: str = "request-signing"
    ) -> "SigningKey":
        alg, kty, crv = ALGORITHMS[algorithm]
        material = JWKRegistry.generate_key(kty, crv).as_dict(private=True)
        purpose = {"alg": alg, "use": "sig", "key_ops": ["verify"], "adcp_use": adcp_use}
        return cls({"kid": keyid, **material, **purpose})

    def sign(self, data: bytes) -> bytes:
        return JWSRegistry.algorithms[ALGORITHMS[self.algorithm].alg].sign(data, self._key)


def purpose_problem(jwk: JsonObject, purposes: tuple[str, ...]) -> str | None:
    """Why a published key may not verify signatures made for one of `purposes`, if it may not."""
    if jwk.get("adcp_use") not in purposes:
        return f"its adcp_use is {show(jwk.get('adcp_use'))}, not {' or '.join(purposes)}"
    if jwk.get("use") != "sig":
        return f'its use is {show(jwk.get("use"))}, not "sig"'
    if "verify" not in as_list(jwk.get("key_ops")):
        return 'its key_ops lacks "verify"'
    return None


class VerifyingKey:
    """A published JWK that is fit for `algorithm` and one of `purposes`."""

    def __init__(self, jwk: JsonObject, algorithm: str, purposes: tuple[str, ...]) -> None:
        self._algorithm = ALGORITHMS[algorithm]
        declared = tuple(jwk.get(name) for name in Algorithm._fields)
        try:
            if problem := purpose_problem(jwk, purposes):
                raise ValueError(problem)
            if declared != self._algorithm:
                raise ValueError(f"its alg, kty and crv, {show(declared)}, do not fit {algorithm}")
            self._key = _import_key(jwk, ("kty", "crv", "x", "y"))
        except ValueError as error:
            message = f"the key {show(jwk.get('kid'))} cannot be used: {error}"
            raise SignatureError("signature_key_purpose_invalid", message) from error

    def verifies(self, data: bytes, signature: bytes) -> bool:
        return JWSRegistry.algorithms[self._algorithm.alg].verify(data, signature, self._key)


def _import_key(jwk: JsonObject, members: tuple[str, ...]) -> Any:
    # Only the key material: joserfc would refuse to sign with a key whose key_ops is ["verify"].
    try:
        return JWKRegistry.import_key({name: jwk[name] for name in members if name in jwk})
    except (JoseError, ValueError, KeyError, TypeError) as error:
        raise ValueError(f"its key material is not valid ({error})") from error
