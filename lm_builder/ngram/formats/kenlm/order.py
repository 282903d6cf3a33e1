"""The highest order that KenLM loads as it is usually built."""

from corpora.support.progress import log

KENLM_MAX_ORDER = 6
"""KenLM's packages, and the decoders that embed it, are compiled for this order."""


def warn_above_kenlm_order(order: int) -> None:
    """Say how to build a KenLM that loads a model, if the usual one does not."""
    if order > KENLM_MAX_ORDER:
        log.warning(
            f"KenLM, and decoders built on it, read up to order {KENLM_MAX_ORDER}; "
            f"for this model, build it with MAX_ORDER={order}."
        )
