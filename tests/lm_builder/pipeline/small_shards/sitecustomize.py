"""On the path of a run and its workers, this makes many shards of a short text.

Each finished shard is listed in the file `$SHARD_LOG`. The first process that comes to the end of
a shard named `$KILLED_SHARD` is killed before that shard is whole.
"""

import os
import signal
from contextlib import suppress
from pathlib import Path

from corpora.reading import lines, text_parts
from corpora.support.cores import shards
from lm_builder.ngram.counting import sharding
from lm_builder.ngram.refit.budget import growing
from lm_builder.pipeline.steps import model_steps, segmenter_steps

lines._BLOCK_BYTES = 5_000
text_parts.PART_BYTES = 15_000
segmenter_steps._SHARD_WORDS = 1_500
model_steps.LONG_TEXT_UNITS = 0
growing.SHARD_UNITS = sharding.SHARD_ROWS = 5_000

LOG = Path(os.environ["SHARD_LOG"])
write_json = shards.write_json


def write_timing(path, seconds):
    partial = path.parent
    if partial.stem == os.environ.get("KILLED_SHARD"):
        with suppress(FileExistsError), LOG.with_name("killed").open("x"):
            os.kill(os.getpid(), signal.SIGKILL)
    write_json(path, seconds)
    with LOG.open("a") as stream:
        stream.write(f"{os.getpid()} {partial}\n")


shards.write_json = write_timing
