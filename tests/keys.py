"""SSH keys for tests, made as they run: by ssh-keygen, or in software for a hardware key."""

import base64
import hashlib
import subprocess
import textwrap

from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, utils

from xtask.inputs.ssh import BEGIN, END, NAMESPACE

SIGNERS, REVOKED = "docs/method/allowed_signers", "docs/method/revoked_keys"
DEFAULTS = "docs/method/playback.yaml"


def keygen(*args, **settings):
    return subprocess.run(["ssh-keygen", *map(str, args)], capture_output=True, **settings)


class Key:
    def __init__(self, file, *kind, passphrase=""):
        keygen(
            "-t", *(kind or ["ed25519"]), "-N", passphrase, "-C", "sample", "-f", file, check=True
        )
        self.file, self.public = str(file), file.with_name(f"{file.name}.pub").read_text()
        self.fingerprint = keygen("-l", "-f", file, text=True).stdout.split()[1]

    def sign(self, text, namespace=NAMESPACE, *options):
        arguments = ("-Y", "sign", "-n", namespace, "-f", self.file, *options)
        return keygen(*arguments, input=text.encode(), check=True).stdout.decode()


def strings(*parts):
    return b"".join(len(part).to_bytes(4) + part for part in parts)


class HardwareKey:
    """Signs as a FIDO token does. ssh-keygen accepts its signatures, which a test shows."""

    def __init__(self, kind="ed25519"):
        encodings, formats = serialization.Encoding, serialization.PublicFormat
        if kind == "ed25519":
            self._private, self._type = (
                ed25519.Ed25519PrivateKey.generate(),
                b"sk-ssh-ed25519@openssh.com",
            )
            parts = [self._private.public_key().public_bytes(encodings.Raw, formats.Raw)]
        else:
            self._private, self._type = (
                ec.generate_private_key(ec.SECP256R1()),
                b"sk-ecdsa-sha2-nistp256@openssh.com",
            )
            parts = [
                b"nistp256",
                self._private.public_key().public_bytes(encodings.X962, formats.UncompressedPoint),
            ]
        self._blob = strings(self._type, *parts, b"ssh:")
        self.public = f"{self._type.decode()} {base64.b64encode(self._blob).decode()}\n"

    def sign(self, text, touched=True):
        head = (NAMESPACE.encode(), b"", b"sha512")
        message = b"SSHSIG" + strings(*head, hashlib.sha512(text.encode()).digest())
        flags = bytes([touched, 0, 0, 0, 7])
        data = hashlib.sha256(b"ssh:").digest() + flags + hashlib.sha256(message).digest()
        if b"ed25519" in self._type:
            raw = self._private.sign(data)
        else:
            pair = utils.decode_dss_signature(self._private.sign(data, ec.ECDSA(hashes.SHA256())))
            raw = strings(*(number.to_bytes(number.bit_length() // 8 + 1) for number in pair))
        signature = strings(self._type, raw) + flags
        return armoured(b"SSHSIG\0\0\0\1" + strings(self._blob, *head, signature))


def armoured(blob):
    return "\n".join([BEGIN, *textwrap.wrap(base64.b64encode(blob).decode(), 70), END, ""])


def statements(repo):
    return sorted(path for path in repo.snapshot() if f"/{repo.cycle}/approvals/" in path)
