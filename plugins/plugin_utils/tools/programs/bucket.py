# SPDX-License-Identifier: GPL-3.0-or-later
"""bucket.py create|adopt|reach|count|sweep|remove URL BUCKET REGION verify|insecure [PREFIX]

Looks after a campaign's bucket from a host. The keys come from S3_ACCESS_KEY and S3_SECRET_KEY, and nowhere else.
"""

from __future__ import annotations

import base64
import hashlib
import hmac
import http.client
import json
import os
import socket
import ssl
import sys
import time
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from email.utils import parsedate_to_datetime
from typing import Any, Callable, Iterator
from urllib.parse import quote, urlsplit
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from xml.sax.saxutils import escape

TIMEOUT = 20
DELETE_TIMEOUT = 120
ATTEMPTS = 4
THREADS = 8
OWN_PREFIX = "shakedown-"
PLAINLY = {
    "InvalidAccessKeyId": "wrong key: the server does not know this access key",
    "SignatureDoesNotMatch": "wrong secret: the secret key does not belong to this access key",
    "NoSuchBucket": "the bucket does not exist",
    "AuthorizationHeaderMalformed": "the region or the access key is wrong",
}


class Failure(Exception):
    def __init__(self, message: str, code: str = "", transient: bool = False) -> None:
        super().__init__(message)
        self.code, self.transient = code, transient


def text(element: Element, name: str) -> str:
    return element.findtext("{*}" + name) or ""


class Bucket:
    def __init__(self, url: str, name: str, region: str, verify: bool) -> None:
        self.name, self._region, self._url = name, region, urlsplit(url)
        if self._url.scheme not in ("http", "https") or not self._url.hostname or not name:
            raise Failure("the endpoint must be an http or https URL, and the bucket must have a name")
        self._key, self._secret = os.environ.get("S3_ACCESS_KEY", ""), os.environ.get("S3_SECRET_KEY", "")
        if not (self._key and self._secret and self._key.isprintable()):
            raise Failure("S3_ACCESS_KEY and S3_SECRET_KEY must both be set, each on one line")
        self._tls = ssl.create_default_context() if self._url.scheme == "https" else None
        if self._tls and not verify:
            self._tls.check_hostname, self._tls.verify_mode = False, ssl.CERT_NONE
        self._skew = 0.0

    def _headers(self, method: str, path: str, query: str, body: bytes) -> dict[str, str]:
        """Signature Version 4."""
        stamp = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime(time.time() + self._skew))
        digest, scope = hashlib.sha256(body).hexdigest(), f"{stamp[:8]}/{self._region}/s3/aws4_request"
        headers = {"host": self._url.netloc, "x-amz-content-sha256": digest, "x-amz-date": stamp}
        if body:  # S3 demands this checksum; hashlib.new offers it under FIPS too.
            md5 = hashlib.new("md5", body, usedforsecurity=False) if sys.version_info >= (3, 9) else hashlib.md5(body)
            headers = {"content-md5": base64.b64encode(md5.digest()).decode(), **headers}
        names, lines = ";".join(headers), "".join(f"{name}:{value}\n" for name, value in headers.items())
        request = hashlib.sha256("\n".join([method, path, query, lines, names, digest]).encode()).hexdigest()
        key = b"AWS4" + os.fsencode(self._secret)
        for part in [*scope.split("/"), f"AWS4-HMAC-SHA256\n{stamp}\n{scope}\n{request}"]:
            key = hmac.digest(key, part.encode(), "sha256")
        credential = f"Credential={self._key}/{scope}, SignedHeaders={names}, Signature={key.hex()}"
        return {**headers, "authorization": f"AWS4-HMAC-SHA256 {credential}"}

    def _exchange(self, method: str, path: str, query: str, body: bytes) -> tuple[http.client.HTTPResponse, bytes]:
        where, timeout = self._url.netloc, TIMEOUT if method == "GET" else DELETE_TIMEOUT
        connection = (
            http.client.HTTPSConnection(where, timeout=timeout, context=self._tls)
            if self._tls
            else http.client.HTTPConnection(where, timeout=timeout)
        )
        try:
            connection.request(method, f"{path}?{query}".rstrip("?"), body, self._headers(method, path, query, body))
            response = connection.getresponse()
            return response, response.read(64 * 2**20)
        except ssl.SSLCertVerificationError as error:
            raise Failure(f"certificate not trusted: {where}: {error.verify_message}") from error
        except socket.timeout as error:
            raise Failure(f"timed out: {where} gave no answer within {timeout} s", "Timeout", True) from error
        except ssl.SSLError as error:
            raise Failure(f"not reachable over TLS: {where} may speak plain HTTP ({error.reason})") from error
        except OSError as error:
            raise Failure(f"not reachable: {where}: {error.strerror or error}", transient=True) from error
        except http.client.HTTPException as error:
            raise Failure(f"not an S3 endpoint: {where} does not answer in HTTP") from error
        finally:
            connection.close()

    def _send(self, method: str, path: str, query: str, body: bytes) -> Element:
        response, data = self._exchange(method, path, query, body)
        try:
            document = ElementTree.fromstring(data or b"<Empty/>")
        except ElementTree.ParseError:
            document = Element("Unreadable")
        kind, code = document.tag.rpartition("}")[2], text(document, "Code")
        is_answer = kind.endswith(("Result", "Configuration")) or (kind == "Empty" and method != "GET")
        if response.status < 300 and is_answer:
            return document
        if kind != "Error" or not code:
            said = f"{self._url.netloc} answered {response.status} {data[:80].decode('ascii', 'replace').strip()!r}"
            raise Failure(f"not an S3 endpoint: {said}", transient=response.status >= 500)
        skewed = code == "RequestTimeTooSkewed" and response.getheader("Date")
        if skewed:
            self._skew = parsedate_to_datetime(skewed).timestamp() - time.time()
        message = f"{PLAINLY.get(code, 'the server refused')} ({code}: {text(document, 'Message')})"
        raise Failure(message, code, transient=bool(skewed) or (response.status >= 500 and response.status != 501))

    def call(self, method: str, query: dict[str, str], body: str = "", key: str = "") -> Element:
        path = f"{self._url.path.rstrip('/')}/{quote(self.name, safe='')}" + (f"/{quote(key)}" if key else "")
        encoded = "&".join(f"{name}={quote(value, safe='')}" for name, value in sorted(query.items()))
        for attempt in range(ATTEMPTS - 1):
            try:
                return self._send(method, path, encoded, body.encode())
            except Failure as failure:
                if not failure.transient or failure.code == "Timeout":
                    raise
                time.sleep(0.1 * 3**attempt)
        return self._send(method, path, encoded, body.encode())

    def optional(self, query: dict[str, str], *tolerated: str) -> Element:
        """A question that not every server knows."""
        try:
            return self.call("GET", query)
        except Failure as failure:
            if failure.code not in ("NotImplemented", *tolerated):
                raise
        return Element("Empty")

    def pages(self, prefix: str, size: int = 1000) -> Iterator[list[Element]]:
        query = {"list-type": "2", "prefix": prefix, "max-keys": str(size)}
        while True:
            page = self.call("GET", query)
            # Checked again here, because what is listed may be deleted.
            yield [entry for entry in page.findall("{*}Contents") if text(entry, "Key").startswith(prefix)]
            if text(page, "IsTruncated") != "true":
                return
            query["continuation-token"] = text(page, "NextContinuationToken")
            if not query["continuation-token"]:
                raise Failure("the server cut a listing short and gave no way to go on")

    def exists(self) -> bool:
        try:
            next(self.pages("", 1))
        except Failure as failure:
            if failure.code != "NoSuchBucket":
                raise
            return False
        return True

    def make(self) -> None:
        location = f"<LocationConstraint>{escape(self._region)}</LocationConstraint>"
        configuration = f"<CreateBucketConfiguration>{location}</CreateBucketConfiguration>"
        self.call("PUT", {}, "" if self._region == "us-east-1" else configuration)

    def delete(self, entries: list[Element]) -> int:
        objects = "".join(f"<Object><Key>{escape(text(entry, 'Key'))}</Key></Object>" for entry in entries)
        refusal = self.call("POST", {"delete": ""}, f"<Delete><Quiet>true</Quiet>{objects}</Delete>").find("{*}Error")
        if refusal is not None:
            raise Failure(f"could not delete {text(refusal, 'Key')}: {text(refusal, 'Message')}")
        return len(entries)

    def empty(self, prefix: str) -> int:
        deleted = 0
        pending: deque[Future[int]] = deque()
        with ThreadPoolExecutor(THREADS) as pool:
            for entries in filter(None, self.pages(prefix)):
                pending.append(pool.submit(self.delete, entries))
                if len(pending) > THREADS:
                    deleted += pending.popleft().result()
        for upload in self.optional({"uploads": "", "prefix": prefix}, "AccessDenied").findall("{*}Upload"):
            if text(upload, "Key").startswith(prefix):  # A tool that was killed leaves these, and they take up space.
                self.call("DELETE", {"uploadId": text(upload, "UploadId")}, key=text(upload, "Key"))
        return deleted + sum(batch.result() for batch in pending)


def _exists_once_up(bucket: Bucket) -> bool:
    until = time.monotonic() + float(os.environ.get("S3_WAIT") or 0)
    while True:
        try:
            return bucket.exists()
        except Failure as failure:
            if not failure.transient or time.monotonic() > until:
                raise


def create(bucket: Bucket, _: str) -> dict[str, Any]:
    try:
        if _exists_once_up(bucket):  # Asked first, since some servers let the owner create a bucket twice.
            raise Failure(f"the bucket {bucket.name} exists already")
        bucket.make()
    except Failure as failure:
        if failure.code == "AccessDenied":
            raise Failure(f"this key may not create buckets: {failure}") from failure
        raise
    return {"bucket": bucket.name}


def adopt(bucket: Bucket, _: str) -> dict[str, Any]:
    if any(bucket.pages("", 1)):
        raise Failure(f"the bucket {bucket.name} is not empty")
    versions = bucket.optional({"versions": "", "max-keys": "1"})
    if versions.findall("{*}Version") or versions.findall("{*}DeleteMarker"):
        raise Failure(f"the bucket {bucket.name} is not empty: it holds old versions")
    if text(bucket.optional({"versioning": ""}), "Status"):
        raise Failure(f"the bucket {bucket.name} is versioned, so deleting would free nothing")
    return {"bucket": bucket.name}


def reach(bucket: Bucket, _: str) -> dict[str, Any]:
    next(bucket.pages("", 1))
    return {"bucket": bucket.name}


def count(bucket: Bucket, prefix: str) -> dict[str, Any]:
    objects = size = 0
    for entries in bucket.pages(prefix):
        objects += len(entries)
        size += sum(int(text(entry, "Size")) for entry in entries)
    return {"objects": objects, "bytes": size}


def sweep(bucket: Bucket, prefix: str) -> dict[str, Any]:
    if not prefix:
        raise Failure("sweep needs a prefix")
    return {"deleted": bucket.empty(prefix)}


def remove(bucket: Bucket, _: str) -> dict[str, Any]:
    if not bucket.name.startswith(OWN_PREFIX):
        raise Failure(f"will not remove {bucket.name}: its name does not start with {OWN_PREFIX}")
    if not bucket.exists():
        return {"deleted": 0}
    deleted = bucket.empty("")
    bucket.call("DELETE", {})
    return {"deleted": deleted}


VERBS: dict[str, Callable[[Bucket, str], dict[str, Any]]] = {
    verb.__name__: verb for verb in (create, adopt, reach, count, sweep, remove)
}


def main(arguments: list[str]) -> dict[str, Any]:
    if len(arguments) not in (5, 6) or arguments[0] not in VERBS or arguments[4] not in ("verify", "insecure"):
        raise Failure(f"usage: {__doc__}")
    verb, url, name, region, trust, *prefix = arguments
    return VERBS[verb](Bucket(url, name, region, trust == "verify"), "".join(prefix))


if __name__ == "__main__":
    try:
        print(json.dumps(main(sys.argv[1:])))
    except (Failure, ValueError, http.client.InvalidURL) as problem:
        sys.exit(str(problem))
