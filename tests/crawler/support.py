"""What the tests of crawling and fetching ask of a graph, and servers that misbehave."""

import time

import graphsite
from tests.support import Reply

TEXT = {"Content-Type": "text/plain"}


def found(graph, code):
    """The URLs of the findings with a code, without the site's origin."""
    findings = graphsite.audit(graph).findings
    return [finding.url.removeprefix(graph.site.origin) for finding in findings if finding.code == code]


def why_incomplete(graph):
    return "\n".join(graph.incomplete_because)


def in_turn(*replies):
    """A route that gives each reply once, and then the last for ever."""
    left = list(replies)

    def answer(request):
        reply = left.pop(0) if len(left) > 1 else left[0]
        return reply(request) if callable(reply) else reply

    return answer


def raw(start, piece=b"", times=0, pause=0.0, sent=None):
    """A route that writes these bytes, then a piece many times, and hangs up. `sent` gains each piece's size."""

    def answer(request):
        request.close_connection = True
        request.wfile.write(start)
        for _ in range(times):
            time.sleep(pause)
            request.wfile.write(piece)
            if sent is not None:
                sent.append(len(piece))

    return answer


def head(content_type="text/html", more=""):
    return f"HTTP/1.1 200 OK\r\nContent-Type: {content_type}\r\n{more}\r\n".encode()


def robots(*lines):
    return Reply("\n".join(["User-agent: *", *lines]), headers=TEXT)
