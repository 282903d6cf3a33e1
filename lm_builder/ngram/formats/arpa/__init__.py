"""The ARPA text format: written strictly, read leniently."""
