import io

import requests
from requests.adapters import BaseAdapter


class Canned(BaseAdapter):
    """A transport with no network. `pages` maps URLs to HTML, or to a function that returns it."""

    def __init__(self, pages):
        self.pages, self.asked = pages, []

    def send(self, request, **_):
        self.asked.append(request.url)
        body, answer = self.pages.get(request.url, ""), requests.Response()
        answer.status_code, answer.request, answer.url = 200 if body else 404, request, request.url
        answer.headers["Content-Type"] = "text/html"
        answer.raw = io.BytesIO((body() if callable(body) else body).encode())
        return answer

    def session(self):
        session = requests.Session()
        session.mount("http://", self)
        return session
