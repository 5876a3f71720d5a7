from tests.crawler.conftest import internet, short_backoff

__all__ = ["internet", "short_backoff"]
