"""The network: scores of each grapheme's tag, and of its morph's label."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from segmentation.methods.supervised.tagging import TAGS
from segmentation.networks.bilstm import BilstmEncoder
from segmentation.networks.settings import EncoderSettings

NO_TAG = -1
"""Pads rows of tags and of labels, and stands for a label that the gold does not give."""
_LABEL_WEIGHT = 0.3


class BilstmCrfNetwork(nn.Module):
    """Tags and labels share the encoder, so learning the labels also improves the cuts."""

    def __init__(self, symbols: int, labels: int, settings: EncoderSettings):
        super().__init__()
        self.encoder = BilstmEncoder(symbols, settings)
        self.hidden = nn.Linear(self.encoder.output_width, settings.width)
        self.output = nn.Linear(settings.width, len(TAGS) + labels)
        self.transitions = nn.Parameter(torch.zeros(len(TAGS), len(TAGS)))

    def forward(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        """The tag scores and the labels' log probabilities, for each grapheme of padded rows."""
        scores = self.output(self.hidden(self.encoder(ids)[:, 1:-1]).relu()).float()
        return scores[..., : len(TAGS)], scores[..., len(TAGS) :].log_softmax(2)

    def loss(self, ids: Tensor, tags: Tensor, labels: Tensor | None) -> Tensor:
        """The negative log probability of the tags, and a share of that of the labels."""
        tag_scores, label_scores = self(ids)
        loss = -log_likelihood(tag_scores, self.transitions, tags)
        if labels is None:
            return loss
        return loss + _LABEL_WEIGHT * functional.nll_loss(
            label_scores.flatten(0, 1), labels.flatten(), ignore_index=NO_TAG, reduction="sum"
        )


def log_likelihood(scores: Tensor, transitions: Tensor, tags: Tensor) -> Tensor:
    """The CRF's log probability of padded rows of tags, summed over the rows."""
    present, tags = tags != NO_TAG, tags.clamp(min=0)
    path = (scores.gather(2, tags[..., None])[..., 0] * present).sum()
    path = path + (transitions[tags[:, :-1], tags[:, 1:]] * present[:, 1:]).sum()
    first, *later = scores.unbind(1)
    forward = [first]
    for step_scores in later:
        forward.append((forward[-1][..., None] + transitions).logsumexp(1) + step_scores)
    rows = torch.arange(len(tags), device=tags.device)
    return path - torch.stack(forward)[present.sum(1) - 1, rows].logsumexp(1).sum()
