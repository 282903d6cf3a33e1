"""Flag diacritics, as foma and HFST define them."""

import re
from typing import NamedTuple

Features = frozenset[tuple[str, str, bool]]
"""The features that are set: name, value, and whether it is set to that value or against it."""

_FLAG = re.compile(r"@([PNRDCUE])\.([^.@]+)(?:\.([^@]+))?@")


class Flag(NamedTuple):
    """A symbol such as `@U.CASE.GEN@`, which tests or sets a feature and spells nothing."""

    operation: str
    feature: str
    value: str

    def apply(self, features: Features) -> Features | None:
        """The features after this flag, or `None` if it blocks the path."""
        current = _setting(features, self.feature)
        matches = current == (self.value, True)
        # A feature set against one value is compatible with every other value.
        compatible = current is not None and (current[0] == self.value) == current[1]
        if self.operation == "R":
            return features if (matches if self.value else current) else None
        if self.operation == "D":
            return None if (compatible if self.value else current) else features
        if self.operation == "E":
            return features if current == _setting(features, self.value) else None
        if self.operation == "U" and current and not compatible:
            return None
        others = frozenset(entry for entry in features if entry[0] != self.feature)
        if self.operation == "C":
            return others
        return others | {(self.feature, self.value, self.operation != "N")}


def parse_flag(symbol: str) -> Flag | None:
    """The flag that a symbol spells, if it is one."""
    match = _FLAG.fullmatch(symbol)
    return Flag(*match.groups("")) if match else None


def _setting(features: Features, feature: str) -> tuple[str, bool] | None:
    return next(((value, positive) for name, value, positive in features if name == feature), None)
