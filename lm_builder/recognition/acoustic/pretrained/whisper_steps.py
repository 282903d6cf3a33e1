"""Whisper's decoder, stepped over a tree of hypotheses for each window of a batch.

A window's hypotheses share the keys and values of its audio and of their common tokens. Each
token gets a slot, and a hypothesis is a mask over the slots, so nothing is copied between steps.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from lm_builder.recognition.acoustic.pretrained.fast_layers import attend
from lm_builder.recognition.acoustic.pretrained.whisper import Whisper

_FIRST_SLOTS = 64

Extension = tuple[int, int]
"""The place of a hypothesis among its window's in the last step, and its next token."""


class WhisperSteps:
    """The decoder's memory of one batch. Windows leave it as they end."""

    def __init__(self, whisper: Whisper, encoded: Tensor):
        self._whisper, self._decoder = whisper, whisper.network.model.decoder
        self._heads = whisper.network.config.decoder_attention_heads
        windows, frames, width = encoded.shape
        layers, self._head_width = self._decoder.layers, width // self._heads
        # Both are (layers, keys or values, windows, heads, places, width of a head).
        shape = (len(layers), 2, windows, self._heads)
        self._audio = encoded.new_empty((*shape, frames, self._head_width))
        self._text = encoded.new_zeros((*shape, _FIRST_SLOTS, self._head_width))
        for layer, memory in zip(layers, self._audio, strict=True):
            for window, heard in enumerate(encoded.split(1)):
                memory[0, window] = self._by_head(layer.encoder_attn.k_proj(heard))[0]
                memory[1, window] = self._by_head(layer.encoder_attn.v_proj(heard))[0]
        self._sees = torch.zeros((windows, 1, 0), dtype=torch.bool, device=encoded.device)
        self._queries: list[Tensor] = []

    def step(self, extensions: Sequence[Sequence[Extension]]) -> Tensor:
        """Read one more token in each hypothesis of each window. Returns a row for each."""
        widest, device = max(map(len, extensions)), self._sees.device
        listed = [
            (window * widest + place, *extension)
            for window, of_window in enumerate(extensions)
            for place, extension in enumerate(of_window)
        ]
        places, parents, tokens = torch.tensor(listed, device=device).T
        slots = self._take_slots(places, parents, widest)
        mask = torch.where(self._sees, 0.0, -torch.inf).to(self._text.dtype)[:, None]
        position = self._decoder.embed_positions.weight[len(self._queries)]
        hidden, queries = self._decoder.embed_tokens(tokens) + position, []

        def padded(rows: Tensor) -> Tensor:
            grid = rows.new_zeros((len(extensions) * widest, rows.shape[1]))
            return self._by_head(grid.index_copy_(0, places, rows).unflatten(0, (-1, widest)))

        def attended(part: Any, query: Tensor, memory: Tensor, mask: Tensor | None) -> Any:
            found = attend(padded(query), memory[0], memory[1], mask)
            return part.out_proj(found.transpose(1, 2).flatten(2).flatten(0, 1)[places])

        for number, layer in enumerate(self._decoder.layers):
            own, normed = layer.self_attn, layer.self_attn_layer_norm(hidden)
            text = self._text[number, :, : len(extensions), :, : slots.stop]
            text[0, :, :, slots] = padded(own.k_proj(normed))
            text[1, :, :, slots] = padded(own.v_proj(normed))
            hidden += attended(own, own.q_proj(normed), text, mask)
            query = layer.encoder_attn.q_proj(layer.encoder_attn_layer_norm(hidden))
            audio = self._audio[number, :, : len(extensions)]
            hidden += attended(layer.encoder_attn, query, audio, None)
            hidden += layer.fc2(layer.activation_fn(layer.fc1(layer.final_layer_norm(hidden))))
            if heads := self._whisper.alignment_heads[number]:
                queries.append(query.unflatten(1, (self._heads, -1))[:, heads])
        self._queries.append(torch.cat(queries, 1))
        states: Tensor = self._decoder.layer_norm(hidden)
        return states

    def logits(self, states: Tensor) -> Tensor:
        """The scores of the next token, for rows that `step` returned."""
        logits: Tensor = self._whisper.network.proj_out(states).float()
        return logits

    def attention(self, window: int, rows: Sequence[tuple[int, int]], frames: int) -> Tensor:
        """Where the alignment heads listened, as (heads, rows, frames). A row is (step, place)."""
        queries = torch.stack([self._queries[step][row] for step, row in rows], 1)
        keys = [
            self._audio[layer, 0, window, heads, :frames]
            for layer, heads in enumerate(self._whisper.alignment_heads)
            if heads
        ]
        scores: Tensor = queries.float() @ torch.cat(keys).float().mT / self._head_width**0.5
        return scores.softmax(-1)

    def remove(self, window: int) -> None:
        """Forget a window. The last one takes its place."""
        last = len(self._sees) - 1
        if window != last:
            self._audio[:, :, window] = self._audio[:, :, last]
            self._text[:, :, window] = self._text[:, :, last]
            self._sees[window] = self._sees[last]
        self._sees = self._sees[:last]

    @property
    def steps(self) -> int:
        """How many steps were taken."""
        return len(self._queries)

    def _by_head(self, rows: Tensor) -> Tensor:
        by_head: Tensor = rows.unflatten(2, (self._heads, -1)).transpose(1, 2)
        return by_head

    def _take_slots(self, places: Tensor, parents: Tensor, widest: int) -> slice:
        """Let each new hypothesis see what its parent saw, and a slot of its own."""
        windows, _, used = self._sees.shape
        sees = self._sees.new_zeros((windows * widest, used))
        sees[places] = self._sees[places // widest, parents]
        sees = sees.unflatten(0, (windows, widest))
        if used + widest > self._text.shape[4]:
            sees = self._without_dead_slots(sees)
        own = torch.eye(widest, dtype=torch.bool, device=sees.device).expand(windows, -1, -1)
        self._sees = torch.cat([sees, own], 2)
        return slice(sees.shape[2], sees.shape[2] + widest)

    def _without_dead_slots(self, sees: Tensor) -> Tensor:
        """Move the slots that are still seen to the front, and leave room for as many again."""
        windows, widest, _ = sees.shape
        alive = sees.any(1)
        kept = int(alive.sum(1).max())
        order = (~alive).argsort(dim=1, stable=True)[:, :kept]
        old, room = self._text, 2 * kept + 4 * widest
        self._text = old.new_zeros((*old.shape[:2], windows, self._heads, room, self._head_width))
        for window, slots in enumerate(order):
            self._text[:, :, window, :, :kept] = old[:, :, window].index_select(3, slots)
        return sees.gather(2, order[:, None].expand(-1, widest, -1))
