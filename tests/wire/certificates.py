"""A private CA, with one certificate for servers and one for the grader."""

import ipaddress
import ssl
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

PEM = serialization.Encoding.PEM
SIGNS_CERTIFICATES = x509.KeyUsage(False, False, False, False, False, True, True, False, False)


class Authority:
    def __init__(self, folder, curve=None):
        self._folder, self._key = folder, ec.generate_private_key(ec.SECP256R1())
        self._curve = curve or ec.SECP256R1()
        hosts = [x509.IPAddress(ipaddress.ip_address("127.0.0.1")), x509.DNSName("agent.test")]
        self.ca_file, _ = self._issue("ca", self._key, SIGNS_CERTIFICATES)
        self.server_cert, self.server_key = self._leaf("server", hosts)
        self.client_cert, self.client_key = self._leaf("client", [x509.DNSName("grader.test")])
        self.trust = {"ca_file": self.ca_file}
        self.identity = {"client_cert": self.client_cert, "client_key": self.client_key}

    def server_context(self, client_certificates=ssl.CERT_OPTIONAL):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.server_cert, self.server_key)
        context.load_verify_locations(self.ca_file)
        context.verify_mode = client_certificates
        return context

    def _leaf(self, name, hosts):
        key = ec.generate_private_key(self._curve)
        return self._issue(name, key, x509.SubjectAlternativeName(hosts))

    def _issue(self, name, key, extension):
        issuer, subject = (x509.Name.from_rfc4514_string(f"CN={each}") for each in ("ca", name))
        signer, now = self._key.public_key(), datetime.now(UTC)
        certificate = (
            x509.CertificateBuilder(issuer, subject, key.public_key(), x509.random_serial_number())
            .not_valid_before(now - timedelta(hours=1))
            .not_valid_after(now + timedelta(days=1))
            .add_extension(x509.BasicConstraints(name == "ca", None), critical=True)
            .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), False)
            .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(signer), False)
            .add_extension(extension, critical=name == "ca")
            .sign(self._key, hashes.SHA256())
        )
        files = self._folder / f"{name}.pem", self._folder / f"{name}.key"
        files[0].write_bytes(certificate.public_bytes(PEM))
        files[1].write_bytes(
            key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        )
        return files
