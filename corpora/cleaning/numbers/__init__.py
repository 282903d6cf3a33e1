"""Numbers, dates, units and currencies, spelled out as they are spoken."""
