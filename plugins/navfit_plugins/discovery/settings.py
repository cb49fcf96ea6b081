"""The discovery family's own keys of a `[[suite]]`."""

from pathlib import Path

import attrs

from navfit_core.kit import Ids
from navfit_plugins.discovery.cases import Budgets
from navfit_plugins.discovery.field_types import Name
from navfit_plugins.discovery.labels import LabelMatch


@attrs.frozen(kw_only=True)
class DiscoverySettings:
    browsing_prefix: Name = "browsing/"
    budgets: Budgets = attrs.Factory(Budgets)
    label_match: LabelMatch = "words"
    """`substring` is OpenMapX's rule, under which Sparkasse is a Spar."""
    sources: Ids = ("osm", "overture")
    require: Ids = attrs.field(default=(), metadata={"compared": False})
    fingerprint: tuple[Path, ...] = ()
