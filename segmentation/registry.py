"""Every segmentation method, by the `type` that recipes use."""

from corpora.support.settings import Registry
from segmentation.segmenter import SegmenterSettings

SEGMENTERS = Registry[SegmenterSettings](
    "segmenter",
    {
        "word": "segmentation.methods.word:WordSettings",
        "char": "segmentation.methods.char:CharSettings",
        "sentencepiece": "segmentation.methods.sentence_piece:SentencePieceSettings",
        "morfessor": "segmentation.methods.morfessor.settings:MorfessorSettings",
        "fitted": "segmentation.methods.fitted.settings:FittedSettings",
        "hybrid": "segmentation.analyzer.settings:HybridSettings",
        "crf": "segmentation.methods.supervised.crf:CrfSettings",
        "bilstm-crf": "segmentation.methods.supervised.bilstm_crf.settings:BilstmCrfSettings",
        "seq2seq": "segmentation.methods.supervised.canonical.settings:Seq2seqSettings",
        "entropy": "segmentation.methods.entropy.settings:EntropySettings",
    },
)
