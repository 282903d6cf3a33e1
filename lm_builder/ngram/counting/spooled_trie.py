"""A trie that is still being estimated, and that may be larger than memory."""

import numpy as np

from lm_builder.ngram.counting.storage import Workspace
from lm_builder.ngram.trie import Trie


class SpooledTrie:
    """The arrays of a `Trie` as columns, which are appended to and read by slices."""

    def __init__(self, workspace: Workspace):
        self.level_starts = [1]
        self.tokens, self.first_child = workspace.column(), workspace.column()
        self.log10_probability = workspace.column(np.float32)
        self.log10_backoff = workspace.column(np.float32)
        self.tokens.append([0])
        self.log10_probability.append([0])

    def mapped(self) -> Trie:
        """The same trie as arrays."""
        columns = self.tokens, self.log10_probability, self.first_child, self.log10_backoff
        return Trie(np.array(self.level_starts), *(np.asarray(part.mapped()) for part in columns))
