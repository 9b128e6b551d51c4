"""Django, with short cuts for what a crowd asks for."""

import os
from collections.abc import Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIEnvironment

from django.core.handlers.wsgi import WSGIRequest
from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "studyplatform.settings")
_django = get_wsgi_application()

Headers = list[tuple[str, str]]
# Whole replies, by path and whether they are compressed. Only files that exist get here, and they never change.
_files: dict[tuple[str, bool], tuple[Headers, bytes]] = {}
_CONDITIONS = frozenset(("HTTP_RANGE", "HTTP_IF_NONE_MATCH", "HTTP_IF_MODIFIED_SINCE"))


def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    path = environ["PATH_INFO"]
    if path.startswith(("/p/", "/s/")):
        # These pages see to their own connection, so Django's signals around a request would only cost time.
        request = WSGIRequest(environ)
        page: Any = _django.get_response(request)
        request.close()
        start_response(f"{page.status_code} {page.reason_phrase}", list(page.items()))
        return [page.content]
    is_file = path.startswith("/static/v") and environ["REQUEST_METHOD"] == "GET" and _CONDITIONS.isdisjoint(environ)
    key = (path, "gzip" in environ.get("HTTP_ACCEPT_ENCODING", ""))
    if is_file and key in _files:
        start_response("200 OK", _files[key][0])
        return [_files[key][1]]
    response: Any = _django(environ, start_response)
    if response.streaming and not is_file:
        return response
    # granian sends a list in one step, and anything else piece by piece while the thread waits.
    try:
        content = b"".join(response)
    finally:
        response.close()
    if is_file and response.status_code == 200:
        response["Content-Length"] = len(content)
        _files[key] = list(response.items()), content
    return [content]
