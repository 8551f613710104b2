from pathlib import Path

from lab.stack.processes import HOST
from lab.stack.tools import call, program


def self_signed(folder: Path) -> tuple[Path, Path]:
    """A certificate for loopback that is its own authority, and its key."""
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    names = f"subjectAltName=IP:{HOST},DNS:localhost,DNS:metrics.default.svc"
    call(
        *(program("openssl"), "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2"),
        *("-subj", "/CN=lab", "-addext", names, "-keyout", key, "-out", certificate),
    )
    return certificate, key
