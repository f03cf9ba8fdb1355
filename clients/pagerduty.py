"""PagerDuty's REST API. Its write scope also allows resolving and merging, so this client is the fence."""

import re
import threading
from collections.abc import Callable
from http import HTTPStatus
from typing import Any

import httpx2

from afternote.errors import (
    AfternoteError,
    GoneError,
    RefusedError,
    SetupError,
    UnknownOutcomeError,
)
from afternote.settings import Services
from clients.pacing import Pacer, ThrottledError, TransientError
from clients.pagerduty_auth import Credentials

Json = dict[str, Any]
Fence = Callable[[], float]
"""Called before each send of a write. Gives the seconds for which the writer's lease will hold."""

_URLS = {"us": "https://api.pagerduty.com", "eu": "https://api.eu.pagerduty.com"}
_TIMEOUT = 20.0
_BAD_FROM_CODES = {1008, 1028}
_NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout)


class PagerDutyClient:
    def __init__(self, services: Services, credentials: Credentials, stop: threading.Event) -> None:
        self._credentials = credentials
        self._region = services.pagerduty_region
        self._author = services.pagerduty_from_email or ""
        self._pacer = Pacer(stop, per_minute=900)
        self._answers: dict[str, set[int]] = {"GET": set(), "POST": set(), "PUT": set()}
        self._http = httpx2.Client(
            base_url=services.pagerduty_api_url or _URLS[self._region],
            headers={"Accept": "application/vnd.pagerduty+json;version=2", "User-Agent": "afternote"},
        )

    def incident(self, incident_id: str) -> Json:
        return self._call("GET", _path(incident_id))

    def notes(self, incident_id: str) -> Json:
        return self._call("GET", _path(incident_id, "notes"))

    def create_note(self, incident_id: str, content: str, fence: Fence) -> Json:
        """There is no idempotency key, so this is sent again only when it surely had no effect."""
        return self._call("POST", _path(incident_id, "notes"), {"note": {"content": content}}, fence)

    def update_note(self, incident_id: str, note_id: str, content: str, fence: Fence) -> None:
        self._call("PUT", _path(incident_id, "notes", note_id), {"note": {"content": content}}, fence)

    def lack_of_access(self) -> SetupError | None:
        """One 403 may be a private team's incident, and must stop no other. Nothing but 403 is the credential."""
        variables, reads = self._credentials.variables, self._answers["GET"]
        writes = self._answers["POST"] | self._answers["PUT"]
        if HTTPStatus.FORBIDDEN in reads and HTTPStatus.OK not in reads:
            return SetupError(f"PagerDuty let {variables} read no incident (HTTP 403). Give it access to their teams.")
        if HTTPStatus.FORBIDDEN in self._answers["POST"] and HTTPStatus.OK not in writes:
            return SetupError(
                f"PagerDuty let {variables} add no note (HTTP 403). Use credentials that are not read-only, "
                "and a PAGERDUTY_FROM_EMAIL whose user may respond to these incidents."
            )
        return None

    def _call(self, method: str, path: str, body: Json | None = None, fence: Fence | None = None) -> Json:
        def attempt() -> Json:
            header = self._credentials.header()
            reply = self._send(method, path, header, body, fence)
            if reply.status_code == HTTPStatus.UNAUTHORIZED and self._credentials.renew(header):
                reply = self._send(method, path, self._credentials.header(), body, fence)
            self._answers[method].add(HTTPStatus.OK if reply.is_success else reply.status_code)
            if not reply.is_success:
                raise self._explain(method, reply)
            return _json(reply)

        return self._pacer.call(attempt)

    def _send(self, method: str, path: str, header: str, body: Json | None, fence: Fence | None) -> httpx2.Response:
        headers = {"Authorization": header} | ({"From": self._author} if body else {})
        # Connecting and reading are timed separately, and both must end inside the lease.
        timeout = min(_TIMEOUT, fence() * 0.4) if fence else _TIMEOUT
        try:
            return self._http.request(method, path, json=body, headers=headers, timeout=timeout)
        except httpx2.RequestError as error:
            message = f"PagerDuty: no answer to {method} {path} ({type(error).__name__})."
            unknown = method == "POST" and not isinstance(error, _NEVER_SENT)
            raise (UnknownOutcomeError(message) if unknown else TransientError(message)) from None

    def _explain(self, method: str, reply: httpx2.Response) -> AfternoteError:
        status, variables = reply.status_code, self._credentials.variables
        error = _json(reply).get("error")
        code = error.get("code") if isinstance(error, dict) else None
        # PagerDuty's own wording is left out: it can quote the note or name a user.
        said = f"HTTP {status}" + (f", error {code}" if isinstance(code, int) else "")
        message = f"PagerDuty: {method} {reply.request.url.path} answered {said}."
        if status == HTTPStatus.TOO_MANY_REQUESTS:
            return ThrottledError(message, reply.headers.get("ratelimit-reset"))
        if reply.is_server_error or status == HTTPStatus.REQUEST_TIMEOUT:
            return UnknownOutcomeError(message) if method == "POST" else TransientError(message)
        if code in _BAD_FROM_CODES or re.search(r"requester|from header", str(error), re.IGNORECASE):
            return SetupError(
                f"PagerDuty rejected PAGERDUTY_FROM_EMAIL ({said}). Use the email of a user in the account."
            )
        if status == HTTPStatus.UNAUTHORIZED:
            return SetupError(
                f"PagerDuty rejected {variables} ({said}). Check it, and that "
                f"PAGERDUTY_REGION ({self._region}) is the account's region."
            )
        return GoneError(message) if status == HTTPStatus.NOT_FOUND else RefusedError(message)


def _path(*parts: str) -> str:
    if not all(re.fullmatch(r"[\w-]+", part, re.ASCII) for part in parts):
        raise RefusedError("PagerDuty: an id holds characters that no id has.")
    return "/".join(["/incidents", *parts])


def _json(reply: httpx2.Response) -> Json:
    try:
        body = reply.json()
    except ValueError:
        return {}
    return body if isinstance(body, dict) else {}
