"""`adapt`: new text mixed into a model folder, without the text that the model was built from."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from corpora.cleaning.causes import describe_cleaning
from corpora.corpus import read_corpus
from corpora.normalize import Normalizer
from corpora.reading.formats.sentences import TextFormat
from corpora.reading.in_memory import PathOrLines, Source
from corpora.splits import hold_out
from corpora.support.errors import InputError
from corpora.support.files import atomic_folder, check_replaceable, digest_of
from corpora.support.outputs import check_outputs
from corpora.support.progress import log
from corpora.support.settings import parse_settings
from corpora.tokens import TokenText
from lm_builder.models.folder import MODEL_FILE, ModelFolder, SourceFile, write_model_folder
from lm_builder.models.model import Model, load_model
from lm_builder.models.open_vocabulary import OpenVocabulary, TokenScores, WordUnits
from lm_builder.models.spelling_model import SpellingModel
from lm_builder.ngram.model import NgramModel
from lm_builder.ngram.refit.budget.estimation import candidate_graph
from lm_builder.ngram.refit.graph import model_of
from lm_builder.ngram.refit.mix import fit_weights, mix
from lm_builder.ngram.refit.prune.rounds import prune
from lm_builder.ngram.renumbering import renumbered
from lm_builder.ngram.settings import NgramSettings
from lm_builder.recognition.acoustic.tokens import AcousticTokens
from lm_builder.text.raw_text import cleaning_for, named_paths, read_raw, sources_of
from lm_builder.text.trimming import without_copies
from segmentation.methods.word import WordSegmenter
from segmentation.trained import TrainedSegmenter
from segmentation.units.inventory import Inventory
from segmentation.units.tokenizer import Tokenizer


def adapt(
    model: Path | str | Model,
    text: PathOrLines,
    output: Path | str,
    *,
    dev: PathOrLines | None = None,
    weight: float | None = None,
    max_ngrams: int | None = None,
    raw: bool = False,
    tokens: Path | str | AcousticTokens | None = None,
    overwrite: bool = False,
    **text_format: Any,
) -> Model:
    """Write a model folder that has also learnt `text`, with as many n-grams as before.

    The new text's `weight` is fitted on `dev`, or on sentences held out of it. With `raw`, both
    texts are cleaned first, to fit `tokens`. Other keywords are `format`, `column` and `encoding`.
    """
    path, output = model.path if isinstance(model, Model) else Path(model), Path(output)
    texts = {"train": sources_of(text), "dev": [] if dev is None else sources_of(dev, "dev")}
    named = [*named_paths(text), *named_paths(dev), getattr(tokens, "path", tokens)]
    check_outputs([output], [path, *named, *texts["train"], *texts["dev"]])
    _check_options(output, dev, weight, raw, tokens, overwrite)
    folder, old = _open(path)
    segmenter = folder.tokenizer().segmenter
    layout = parse_settings(TextFormat, text_format)
    words = _read(texts["train"], layout, segmenter.normalizer, raw, tokens)
    dev_words = (
        _read(texts["dev"], layout, segmenter.normalizer, raw, tokens) if texts["dev"] else None
    )
    tokenizer = Tokenizer(_widened(segmenter, words.type_counts()), folder.marking)
    budget = max_ngrams or old.ngrams
    new, weight, dev_units = _learn(old, tokenizer, words, dev_words, weight, budget)
    mixed = renumbered(prune(mix([old, new], [1 - weight, weight]), budget), tokenizer.units)

    spelling = folder.open_vocabulary.spelling
    if isinstance(tokenizer.segmenter.segmenter, WordSegmenter):
        spelling = SpellingModel(folder.path).excluding(tokenizer.segmenter.segmenter.words)
    open_vocabulary = OpenVocabulary(folder.open_vocabulary.weight, spelling)
    if dev_units is not None:
        open_vocabulary = OpenVocabulary.fit(TokenScores.by(mixed, dev_units), spelling)
    settings = folder.settings
    if isinstance(settings, NgramSettings):
        settings = NgramSettings(order=settings.order, max_ngrams=budget)
    with atomic_folder(output, MODEL_FILE) as target, tempfile.TemporaryDirectory() as scratch:
        tokenizer.segmenter.save(scratch)
        sources = [*folder.sources, *_source_files(texts)]
        write_model_folder(
            target, settings, mixed, folder.marking, open_vocabulary, Path(scratch), sources
        )
    log.info(
        f"The new text has {len(words.ids):,} words and the weight {weight:.3f}, and adds "
        f"{len(mixed.units) - len(old.units):,} units. Wrote {mixed.ngrams:,} n-grams to {output}."
    )
    return load_model(output)


def _check_options(
    output: Path, dev: object, weight: float | None, raw: bool, tokens: object, overwrite: bool
) -> None:
    if dev is not None and weight is not None:
        raise InputError("give --dev to fit the weight on, or --weight, and not both")
    if weight is not None and not 0 < weight < 1:
        raise InputError(f"--weight is {weight}; give a share between 0 and 1, such as 0.3")
    if tokens is not None and not raw:
        raise InputError("--tokens is for cleaning; add --raw")
    check_replaceable(output, MODEL_FILE)
    if (output / MODEL_FILE).exists() and not overwrite:
        raise InputError("already holds a model; name a new folder, or add --overwrite", output)


def _open(path: Path | None) -> tuple[ModelFolder, NgramModel]:
    if path is None or path.is_file():
        raise InputError("adapting needs a model folder; for ARPA files, use `ngram mix`", path)
    folder = ModelFolder.open(path)
    model = folder.language_model()
    if not isinstance(model, NgramModel):
        raise InputError(f"its model has type {folder.settings.type}; name an n-gram model", path)
    return folder, model


def _read(
    sources: Sequence[Source],
    layout: TextFormat,
    normalizer: Normalizer,
    raw: bool,
    tokens: Path | str | AcousticTokens | None,
) -> TokenText:
    if not raw:
        return read_corpus(sources, normalizer, layout).sentences
    corpus, tally = read_raw(sources, layout, cleaning_for(normalizer, tokens))
    log.info("\n".join(describe_cleaning(tally.as_dict())))
    return corpus.sentences


def _widened(segmenter: TrainedSegmenter, counts: Mapping[str, int]) -> TrainedSegmenter:
    """The same segmenter with the new letters as units; a word model gets the new words."""
    if segmenter.acoustic_pieces or not segmenter.inventory:
        return segmenter
    method = segmenter.segmenter
    if isinstance(method, WordSegmenter):
        # A list that was cut to its commonest words takes no word that is seen only once.
        least = 2 if getattr(segmenter.settings, "vocab_size", None) else 1
        words = [word for word, count in counts.items() if count >= least]
        method = WordSegmenter(list(dict.fromkeys([*method.words, *words])))
        added = Inventory.of_whole_words(words, counts)
    else:
        added = Inventory.of_characters("".join(counts))
    inventory = segmenter.inventory.completed_by(added)
    return replace(segmenter, segmenter=method, inventory=inventory)


def _learn(
    old: NgramModel,
    tokenizer: Tokenizer,
    words: TokenText,
    dev_words: TokenText | None,
    weight: float | None,
    budget: int,
) -> tuple[NgramModel, float, TokenText | None]:
    """A model of the new text, its weight, and the units of `dev_words`."""

    def encoder(text: TokenText) -> WordUnits:
        return WordUnits(tokenizer.table(text.vocabulary, tokenizer.units), tokenizer.marking)

    def grown(text: TokenText, dev: TokenText | None) -> NgramModel:
        graph = candidate_graph(encode(text), dev, old.order, budget)
        return model_of(graph, tokenizer.units)

    encode = encoder(words).as_modelled
    if dev_words is not None:
        dev = encoder(dev_words).as_modelled(dev_words)
        new = grown(without_copies(words, dev_words), dev)
        return new, fit_weights([old, new], dev)[1], dev
    try:
        rest, held, _ = hold_out(words, dev=True, test=False, seed=0)
    except InputError as error:
        if weight is None:
            raise InputError(
                "the new text has too few sentences to hold some out; give --dev or --weight"
            ) from error
        return grown(words, None), weight, None
    assert held is not None
    rest = without_copies(rest, held)
    if weight is None:
        weight = fit_weights([old, grown(rest, encode(held))], encode(held))[1]
    everything = TokenText.concatenate([rest, held]).in_vocabulary(words.vocabulary)
    return grown(everything, None), weight, None


def _source_files(texts: Mapping[str, Sequence[Source]]) -> list[SourceFile]:
    return [
        SourceFile(role=role, name=source.name, sha256=digest_of(source))
        for role, sources in texts.items()
        for source in sources
        if isinstance(source, Path) and source.is_file()
    ]
