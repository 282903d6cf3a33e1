"""A CTC model such as wav2vec2, HuBERT or MMS: from recordings to emissions."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from corpora.support.errors import InputError
from lm_builder.recognition.acoustic.audio.recording import SAMPLE_RATE, Recording
from lm_builder.recognition.acoustic.audio.windows import Window, hear_in_batches
from lm_builder.recognition.acoustic.pretrained.loading import (
    lasting_name,
    load_features,
    load_network,
    load_part,
)
from lm_builder.recognition.acoustic.tokens import AcousticTokens

Frames = NDArray[np.float32]

_WINDOW_SECONDS = 20.0
_GPU_BATCH = 8
_PROBE_SAMPLES = 5120
"""A whole number of frames for every usual model, and the least that a network is given."""
_IMPOSSIBLE = -30.0


class CtcModel:
    """The network with its tokens."""

    def __init__(
        self,
        name: str,
        device: torch.device,
        language: str | None,
        batch_size: int | None,
        float32: bool,
    ):
        self.name = lasting_name(name)
        self._features, tokenizer = load_features(name), load_part("AutoTokenizer", name)
        adapter = _adapter_for(tokenizer, language, name)
        number_type = torch.float32 if float32 or device.type == "cpu" else torch.float16
        self._network = load_network("AutoModelForCTC", name, device, number_type, **adapter)
        symbols = tokenizer.convert_ids_to_tokens(list(range(len(tokenizer))))
        symbols = symbols[: self._network.config.vocab_size]
        separator = getattr(tokenizer, "word_delimiter_token", None)
        if separator in symbols and " " not in symbols:
            symbols[symbols.index(separator)] = "|" if separator == "|" else " "
        self.tokens = AcousticTokens(tuple(symbols), blank_symbol=tokenizer.pad_token)
        # Without a mask, padding would change what the network hears.
        may_pad = getattr(self._features, "return_attention_mask", False)
        usual = _GPU_BATCH if device.type == "cuda" else 1
        self._batch_size = (batch_size or usual) if may_pad else 1
        short, long = (
            self._run([np.zeros(times * _PROBE_SAMPLES, np.float32)]).shape[1] for times in (1, 2)
        )
        self.frame_seconds: float = _PROBE_SAMPLES / SAMPLE_RATE / (long - short)

    def emissions(
        self, recordings: Sequence[Recording]
    ) -> Iterator[tuple[str, Frames | InputError]]:
        """The log probabilities of each recording, or why it could not be read."""
        heard = hear_in_batches(recordings, self._hear, _WINDOW_SECONDS, self._batch_size)
        for name, parts in heard:
            yield name, parts if isinstance(parts, InputError) else np.concatenate(parts)

    def _hear(self, windows: list[Window]) -> list[Frames]:
        sounds = [
            window.samples if window.samples.any() else window.samples[:0] for window in windows
        ]
        samples = [np.pad(one, (0, max(_PROBE_SAMPLES - len(one), 0))) for one in sounds]
        return list(map(self._fitted, self._run(samples), windows))

    def _fitted(self, frames: Frames, window: Window) -> Frames:
        """Exactly the frames of the window's time, so that times hold in a long recording.

        A network gives about one too few. That one ends the word, since windows end at pauses.
        """
        count, tokens = round(window.seconds / self.frame_seconds), self.tokens
        fitted = np.full((count, len(tokens.symbols)), _IMPOSSIBLE, np.float32)
        kept = min(max(count - 1, 0), len(frames)) if window.samples.any() else 0
        fitted[:kept] = frames[:kept, : len(tokens.symbols)]
        fitted[kept:, tokens.require_blank()] = 0
        if kept and tokens.separator is not None:
            fitted[-1, [tokens.require_blank(), tokens.separator]] = _IMPOSSIBLE, 0
        return fitted

    @torch.inference_mode()
    def _run(self, samples: list[Frames]) -> Frames:
        inputs = self._features(
            samples, sampling_rate=SAMPLE_RATE, padding="longest", return_tensors="pt"
        ).to(device=self._network.device, dtype=self._network.dtype)
        frames: Frames = self._network(**inputs).logits.float().log_softmax(-1).cpu().numpy()
        return frames


def _adapter_for(tokenizer: Any, language: str | None, name: str) -> dict[str, Any]:
    """MMS has tokens and a small adapter for each language, and takes English if not told."""
    if not getattr(tokenizer, "target_lang", None):
        return {}
    if language not in tokenizer.vocab:
        examples = ", ".join(sorted(tokenizer.vocab)[:3])
        raise InputError(
            f"knows many languages by its own codes, such as {examples}; give one with --language",
            name,
        )
    tokenizer.set_target_lang(language)
    return {"target_lang": language, "ignore_mismatched_sizes": True}
