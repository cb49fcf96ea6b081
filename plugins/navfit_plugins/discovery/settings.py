"""The discovery family's own keys of a `[[suite]]`."""

from pathlib import Path

import attrs

from navfit_core.kit import Ids
from navfit_plugins.discovery.cases import Budgets
from navfit_plugins.discovery.field_types import Name


@attrs.frozen(kw_only=True)
class DiscoverySettings:
    browsing_prefix: Name = "browsing/"
    budgets: Budgets = attrs.Factory(Budgets)
    sources: Ids = ("osm", "overture")
    require: Ids = attrs.field(default=(), metadata={"compared": False})
    fingerprint: tuple[Path, ...] = ()
