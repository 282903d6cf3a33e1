"""A Whisper model: its encoder, its special tokens and its prompt."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from corpora.support.errors import InputError
from lm_builder.recognition.acoustic.audio.recording import SAMPLE_RATE
from lm_builder.recognition.acoustic.audio.windows import Window
from lm_builder.recognition.acoustic.pretrained.fast_layers import (
    attend,
    fastest_number_type,
    pack_linear_layers,
)
from lm_builder.recognition.acoustic.pretrained.loading import (
    lasting_name,
    load_features,
    load_network,
    load_part,
)
from lm_builder.recognition.acoustic.token_bytes import TokenBytes

_MULTILINGUAL_TOKENS = 51865
_MOST_WINDOWS = 16
_CPU_BATCH_BYTES = 1 << 30
_OTHER_CODES = {"nb": "no", "jv": "jw", "fil": "tl", "iw": "he"}


class Whisper:
    """The network, and what a search must know about it. With no `language`, it detects one."""

    def __init__(
        self,
        name: str,
        device: torch.device,
        language: str | None,
        batch_size: int | None,
        float32: bool,
    ):
        self.name = lasting_name(name)
        self.features, self.tokenizer = load_features(name), load_part("AutoTokenizer", name)
        vocabulary = self.tokenizer.get_vocab()
        if "<|notimestamps|>" not in vocabulary:
            raise InputError("has no Whisper tokenizer; save the processor in this folder", name)
        number_type = torch.float32 if float32 else fastest_number_type(device)
        self.network = load_network("WhisperForConditionalGeneration", name, device, number_type)
        pack_linear_layers(self.network)
        config, generation = self.network.config, self.network.generation_config
        self.token_bytes = TokenBytes(self.tokenizer)
        self.window_seconds = float(self.features.chunk_length)
        self.start, self.end = vocabulary["<|startoftranscript|>"], vocabulary["<|endoftext|>"]
        self.no_speech = vocabulary["<|notimestamps|>"] - 1
        self.prompt_end = [vocabulary["<|transcribe|>"], vocabulary["<|notimestamps|>"]]
        self.languages = list(range(self.start + 1, vocabulary["<|translate|>"]))
        """The tokens of the languages that it may choose from; none for an English model."""
        code = (language or "").replace("_", "-").partition("-")[0].lower()
        token = vocabulary.get(f"<|{_OTHER_CODES.get(code, code)}|>")
        is_english = config.vocab_size < _MULTILINGUAL_TOKENS
        if code and (token not in self.languages or (is_english and code != "en")):
            raise InputError(
                f"does not know the language {language!r:.40}; give --language with one of its "
                f"codes, such as {'en' if is_english else 'hu or fi'}",
                name,
            )
        if is_english:
            self.languages, self.prompt_end = [], self.prompt_end[1:]
        elif code:
            self.languages = [token]
        self.most_tokens = config.max_target_positions - len(self.prompt_end) - 2
        listed = [token for token in generation.suppress_tokens or () if 0 <= token < self.end]
        self.suppressed = torch.tensor(listed, dtype=torch.long, device=device)
        """Symbols that stand for no speech, such as `♪`."""
        self.alignment_heads = self._alignment_heads()
        self.batch_size = batch_size or self._windows_that_fit(device)

    @torch.inference_mode()
    def encode(self, windows: Sequence[Window]) -> Tensor:
        """The encoder's output, as (windows, frames, width)."""
        inputs = self.features(
            [window.samples for window in windows], sampling_rate=SAMPLE_RATE, return_tensors="pt"
        ).input_features.to(self.network.device, self.network.dtype)
        # One window already fills a CPU, and more would only push it out of the cache.
        parts = inputs.split(1 if inputs.is_cpu else len(inputs))
        return torch.cat(list(map(self._encoded, parts)))

    def _encoded(self, features: Tensor) -> Tensor:
        encoder, heads = self.network.model.encoder, self.network.config.encoder_attention_heads
        convolved = functional.gelu(encoder.conv2(functional.gelu(encoder.conv1(features))))
        hidden = convolved.mT.contiguous() + encoder.embed_positions.weight
        for layer in encoder.layers:
            own, normed = layer.self_attn, layer.self_attn_layer_norm(hidden)
            projected = (part(normed) for part in (own.q_proj, own.k_proj, own.v_proj))
            found = attend(*(part.unflatten(2, (heads, -1)).transpose(1, 2) for part in projected))
            hidden += own.out_proj(found.transpose(1, 2).flatten(2))
            hidden += layer.fc2(layer.activation_fn(layer.fc1(layer.final_layer_norm(hidden))))
        encoded: Tensor = encoder.layer_norm(hidden)
        return encoded

    def _alignment_heads(self) -> list[list[int]]:
        """For each layer, the heads that follow the audio. Distilled models list stale ones."""
        config = self.network.config
        layers, heads = config.decoder_layers, config.decoder_attention_heads
        listed = getattr(self.network.generation_config, "alignment_heads", None)
        if not listed or any(layer >= layers or head >= heads for layer, head in listed):
            listed = [
                (layer, head) for layer in range(layers // 2, layers) for head in range(heads)
            ]
        return [[head for at, head in listed if at == layer] for layer in range(layers)]

    def _windows_that_fit(self, device: torch.device) -> int:
        config = self.network.config
        numbers = 2 * config.decoder_layers * config.max_source_positions * config.d_model
        room = (
            torch.cuda.mem_get_info(device)[0] // 4 if device.type == "cuda" else _CPU_BATCH_BYTES
        )
        return int(min(max(room // (numbers * self.network.dtype.itemsize), 1), _MOST_WINDOWS))
