"""Verifies the directory and request on standard input, and prints their keys' ids."""

import base64
import json
import sys
from types import SimpleNamespace

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from http_message_signatures import (
    HTTPMessageVerifier,
    HTTPSignatureKeyResolver,
    algorithms,
)

given = json.load(sys.stdin)


class Directory(HTTPSignatureKeyResolver):
    def resolve_public_key(self, key_id):
        [key] = [key for key in given["directory"]["keys"] if key["kid"] == key_id]
        return Ed25519PublicKey.from_public_bytes(
            base64.urlsafe_b64decode(key["x"] + "=")
        )


verifier = HTTPMessageVerifier(
    signature_algorithm=algorithms.ED25519, key_resolver=Directory()
)
asked = SimpleNamespace(method="GET", url="https://fetch.example.org/", headers={})
served = SimpleNamespace(status_code=200, request=asked, headers=given["served_with"])
request = SimpleNamespace(method="GET", url=given["url"], headers=given["headers"])
results = [
    *verifier.verify(served, expect_tag="http-message-signatures-directory"),
    *verifier.verify(request, expect_tag="web-bot-auth"),
]
print(json.dumps([result.parameters["keyid"] for result in results]))
