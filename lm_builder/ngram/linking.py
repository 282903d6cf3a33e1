"""Finding where each n-gram of a trie backs off to, and the running sums that stepping needs."""

from corpora.support.kernels.lean_kernels import lean_kernel
from corpora.support.memory.disk_arrays import is_mapped, new_array
from corpora.support.memory.limit import check_memory
from lm_builder.ngram.blocks import Block, belongs_on_disk, sweep_bytes, trie_blocks
from lm_builder.ngram.stepping import added_up, extension
from lm_builder.ngram.trie import ABSENT, ROOT, SUM_STRIDE, Trie, children_of, sizes_of

_BYTES_PER_LINKED_NODE = 24


def link(trie: Trie) -> Trie:
    """The trie with the links that stepping needs. Those of a large one on disk lie there too."""
    if len(trie.suffix):
        return trie
    nodes = len(trie.tokens)
    if on_disk := is_mapped(trie.tokens) and belongs_on_disk(nodes):
        needed = sweep_bytes(sizes_of(trie), _BYTES_PER_LINKED_NODE, _BYTES_PER_LINKED_NODE)
        check_memory(needed, f"linking {nodes - 1:,} n-grams", "make the model smaller")
    linked = trie._replace(
        suffix=new_array(nodes, "int32", on_disk),
        running_sums=new_array(2 * (nodes // SUM_STRIDE + 1), "float64", on_disk).reshape(-1, 2),
    )
    by_suffix = linked.tokens, linked.first_child, linked.log10_probability
    for block in trie_blocks(linked, by_suffix=by_suffix):
        fill_suffixes(linked, block)
        _fill_sums(linked, block)
    return linked


@lean_kernel
def fill_suffixes(trie: Trie, block: Block) -> None:
    """Set the suffixes of a block's children, once the lower orders have theirs."""
    for context in range(max(block.first_context, ROOT + 1), block.end_context):
        start, end = children_of(trie.first_child, trie.tokens, context)
        for node in range(start, end):
            shorter, found = context, ABSENT
            while found == ABSENT:
                shorter = trie.suffix[shorter]
                found = extension(trie, shorter, trie.tokens[node])
            trie.suffix[node] = found


@lean_kernel
def _fill_sums(trie: Trie, block: Block) -> None:
    for context in range(block.first_context, block.end_context):
        start, end = children_of(trie.first_child, trie.tokens, context)
        own = below = 0.0
        for mark in range(start // SUM_STRIDE + 1, (end - 1) // SUM_STRIDE + 1):
            stop = mark * SUM_STRIDE
            more = added_up(trie, context, max(stop - SUM_STRIDE, start), stop)
            own, below = own + more[0], below + more[1]
            trie.running_sums[mark, 0], trie.running_sums[mark, 1] = own, below
