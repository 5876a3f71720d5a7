"""The plugin contract: all that is needed to write asset types, relation types and checks."""

from graphsite.model.asset import Asset
from graphsite.model.fact import Fact
from graphsite.model.finding import Check, Finding, Source
from graphsite.model.page import Page
from graphsite.model.parts import INVALID_URL, UNREADABLE, Base, Facts, Link, Links, Part, Problem
from graphsite.model.relation import Relation, RobotsRequest, SitemapReference
from graphsite.model.response import Response

__all__ = [
    "INVALID_URL",
    "UNREADABLE",
    "Asset",
    "Base",
    "Check",
    "Fact",
    "Facts",
    "Finding",
    "Link",
    "Links",
    "Page",
    "Part",
    "Problem",
    "Relation",
    "Response",
    "RobotsRequest",
    "SitemapReference",
    "Source",
]
