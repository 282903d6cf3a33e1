"""The training loop: batches, updates, early stopping, checkpoints and several processes."""

import math
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from corpora.support.errors import InputError
from corpora.support.progress import progress
from corpora.support.training import ranks
from corpora.support.training.batches import Indices, length_batches
from corpora.support.training.checkpoint import Checkpoint
from corpora.support.training.devices import choose_device, device_of, seeded, training_precision
from corpora.support.training.gathering import Gathering
from corpora.support.training.optimizer import MuonAdamW
from corpora.support.training.replay import Replayed, in_a_usual_shape
from corpora.support.training.settings import TrainingSettings

CHECKPOINT_SECONDS = 60.0
_DEFAULT_EPOCHS = 10
_DEFAULT_BATCH_TOKENS = 1024


@dataclass(frozen=True)
class PaddedLoss:
    """A loss that a GPU can replay, since what it does depends only on its batch's shape."""

    batch: Callable[[Indices], Indices]
    """These examples as one `[parts, examples, time]` array, padded with `FILLING`."""
    of_batch: Callable[[Tensor], Tensor]
    model: nn.Module

    def __call__(self, examples: Indices) -> Tensor:
        return self.of_batch(torch.from_numpy(self.batch(examples)).to(device_of(self.model)))


@dataclass(frozen=True)
class Task:
    """What to learn. The loop knows examples only by their numbers and lengths."""

    name: str
    lengths: Indices | Sequence[int]
    """The tokens in each training example."""
    loss: Callable[[Indices], Tensor]
    """The loss of these examples, summed over their tokens."""
    dev_score: Callable[[], float] | None = None
    """Called after each epoch, in evaluation mode. Lower is better."""
    score_name: str = "dev loss"
    buckets: int = 1
    """The batches of different lengths that share one update, so that it is less biased."""
    distributed: bool = False
    """Under `torchrun` every rank trains this task, and they share each batch."""
    cpu_bfloat16: bool = False
    """The model trains faster in bfloat16 on a CPU that has it."""


def fit(
    model: nn.Module,
    task: Task,
    settings: TrainingSettings,
    seed: int = 0,
    checkpoints: Path | None = None,
) -> list[float]:
    """Train a model in place, and return the dev score of each epoch.

    The model ends on its device, in evaluation mode, with the weights of its best epoch.
    """
    run = _Run(model, task, settings, seed, checkpoints)
    with seeded(seed, ranks.rank()):
        return run.finish()


class _Objective(nn.Module):
    """The loss as a module, since DistributedDataParallel follows only `forward`."""

    def __init__(self, model: nn.Module, loss: Callable[[Indices], Tensor], shares: int):
        super().__init__()
        self.model, self._loss, self._shares = model, loss, shares

    def forward(self, batches: list[Indices]) -> Tensor:
        first = ranks.rank() if self._shares > 1 else 0
        shares = [batch[first :: self._shares] for batch in batches if first < len(batch)]
        if not shares:
            # A rank with no example must still join in the sum of the gradients.
            return 0 * self._loss(batches[0][:1])
        # The ranks' gradients are averaged, and we want their sum.
        return self._shares * torch.stack([self._loss(share) for share in shares]).sum()


def _replayed_backward(
    loss: PaddedLoss, device: torch.device
) -> Callable[[list[Indices], int], None]:
    """What adds the gradient of some batches' loss, over a number of tokens, to the model's."""

    def backward(batch: Tensor, tokens: Tensor) -> None:
        with training_precision(device, cpu_bfloat16=False):
            mean = loss.of_batch(batch) / tokens
        mean.backward()

    replayed = Replayed(backward, device)

    def of_batches(batches: list[Indices], tokens: int) -> None:
        for examples in batches:
            replayed(torch.from_numpy(in_a_usual_shape(loss.batch(examples))), torch.tensor(tokens))

    return of_batches


class _Run:
    def __init__(
        self,
        model: nn.Module,
        task: Task,
        settings: TrainingSettings,
        seed: int,
        folder: Path | None,
    ):
        self._device = choose_device(settings.device)
        self._model = model.to(self._device)
        self._task, self._settings, self._seed = task, settings, seed
        self._lengths = np.asarray(task.lengths, np.int64)
        self._epochs = settings.epochs or _DEFAULT_EPOCHS
        self._shared = task.distributed and ranks.world_size() > 1
        self._objective = self._new_objective()
        self._optimizer = MuonAdamW(model, settings)
        self._replayed = None
        if self._device.type == "cuda" and isinstance(task.loss, PaddedLoss) and not self._shared:
            self._replayed = _replayed_backward(task.loss, self._device)
        weights = model.state_dict()
        self._best = {name: tensor.clone() for name, tensor in weights.items()}
        self._scores = torch.full([self._epochs], math.nan, dtype=torch.float64)
        groups = {"model": weights, "best": self._best, "optimizer": self._optimizer.named_state()}
        state = {
            f"{group}.{name}": tensor
            for group, tensors in groups.items()
            for name, tensor in tensors.items()
        }
        shapes = [(name, *tensor.shape) for name, tensor in state.items()]
        stated = settings.model_dump_json(exclude={"device"})
        identity = repr((task.name, task.buckets, stated, seed, shapes))
        self._checkpoint = Checkpoint(
            folder, identity.encode() + self._lengths.tobytes(), {**state, "scores": self._scores}
        )

    def finish(self) -> list[float]:
        updates_per_epoch = len(self._updates(0))
        total = self._epochs * updates_per_epoch
        done = self._checkpoint.restore()
        saved_at = time.monotonic()
        waits_for_others = self._shared or self._device.type != "cpu"
        gathering = Gathering(torch.get_num_threads() > 1 and not waits_for_others)
        with progress(f"Training {self._task.name}", total) as bar:
            bar.advance(done)
            while done < total and not self._out_of_patience():
                epoch, position = divmod(done, updates_per_epoch)
                self._model.train()
                for batches in self._updates(epoch)[position:]:
                    done += 1
                    with gathering.update():
                        self._update(batches, done, total)
                    ends_epoch = done % updates_per_epoch == 0
                    bar.advance(1, self._judge(epoch) if ends_epoch else None)
                    if ends_epoch or time.monotonic() - saved_at > CHECKPOINT_SECONDS:
                        self._checkpoint.save(done)
                        saved_at = time.monotonic()
        if self._task.dev_score is not None:
            self._model.load_state_dict(self._best)
        self._model.eval()
        return self._curve()

    def _new_objective(self) -> nn.Module:
        if not self._shared:
            return _Objective(self._model, self._task.loss, 1)
        objective = _Objective(self._model, self._task.loss, ranks.world_size())
        return nn.parallel.DistributedDataParallel(objective, process_group=ranks.process_group())

    def _updates(self, epoch: int) -> list[list[Indices]]:
        """The batches of each update. They depend on nothing but the seed and the epoch."""
        buckets = self._task.buckets
        tokens = (self._settings.batch_tokens or _DEFAULT_BATCH_TOKENS) // buckets
        batches = length_batches(self._lengths, tokens, np.random.default_rng([self._seed, epoch]))
        return [batches[start : start + buckets] for start in range(0, len(batches), buckets)]

    def _update(self, batches: list[Indices], number: int, total: int) -> None:
        tokens = max(1, sum(int(self._lengths[batch].sum()) for batch in batches))
        # Seeding each update anew leaves no random state for a checkpoint to hold. A GPU does not
        # repeat its results anyway, and cuDNN would be slow to take each seed.
        on_cpu = self._device.type == "cpu"
        with seeded(self._seed, number, ranks.rank()) if on_cpu else nullcontext():
            if self._replayed:
                self._replayed(batches, tokens)
            else:
                with training_precision(self._device, self._task.cpu_bfloat16):
                    loss = self._objective(batches) / tokens
                loss.backward()
        self._optimizer.update(number, total)

    def _judge(self, epoch: int) -> str:
        """Score the epoch on dev, keep its weights if it is the best, and say how it went."""
        status = f"epoch {epoch + 1} of {self._epochs}"
        if not all(weights.isfinite().all() for weights in self._model.parameters()):
            raise InputError(f"training diverged in {status}; lower the `learning_rate`")
        if self._task.dev_score is None:
            return status
        self._model.eval()
        with torch.no_grad():
            score = self._task.dev_score() if ranks.rank() == 0 or not self._shared else 0.0
        if self._shared:
            score = ranks.from_first_rank(score)
        if score <= min(self._curve(), default=math.inf):
            for name, tensor in self._model.state_dict().items():
                self._best[name].copy_(tensor)
        self._scores[epoch] = score
        return f"{status}, {self._task.score_name} {score:,.6g}"

    def _curve(self) -> list[float]:
        return self._scores[~self._scores.isnan()].tolist()

    def _out_of_patience(self) -> bool:
        curve = self._curve()
        return bool(curve) and min(curve[-self._settings.patience :]) > min(curve)
