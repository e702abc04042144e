"""The tool's signing key."""

import hashlib
import secrets
import time
from functools import cache
from typing import Any

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from jwt.algorithms import RSAAlgorithm

from autograder.web.models import Secret

PEM = serialization.Encoding.PEM


def _new_key() -> str:
    key = rsa.generate_private_key(public_exponent=65537, key_size=2048)
    return key.private_bytes(
        PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    ).decode()


@cache
def private_key() -> rsa.RSAPrivateKey:
    key = serialization.load_pem_private_key(Secret.get("lti-key", _new_key).encode(), None)
    assert isinstance(key, rsa.RSAPrivateKey)
    return key


def public_pem() -> bytes:
    key = private_key().public_key()
    return key.public_bytes(PEM, serialization.PublicFormat.SubjectPublicKeyInfo)


def _key_id() -> str:
    return hashlib.sha256(public_pem()).hexdigest()[:20]


def key_set() -> dict[str, Any]:
    key = RSAAlgorithm.to_jwk(private_key().public_key(), as_dict=True)
    public = {"kty": "RSA", "n": key["n"], "e": key["e"]}
    return {"keys": [public | {"kid": _key_id(), "alg": "RS256", "use": "sig"}]}


def sign(claims: dict[str, Any]) -> str:
    now, unique = int(time.time()), secrets.token_hex(16)
    times = {"iat": now - 5, "exp": now + 600, "jti": unique, "nonce": unique}
    key = jwt.Key.load(private_key(), "RS256")
    return jwt.encode(times | claims, key, headers={"kid": _key_id()})
