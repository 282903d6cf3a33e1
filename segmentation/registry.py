"""Every segmentation method, by the `type` that recipes use."""

from corpora.settings import Registry
from segmentation.segmenter import SegmenterSettings

SEGMENTERS = Registry[SegmenterSettings](
    "segmenter",
    {
        "word": "segmentation.word:WordSettings",
        "char": "segmentation.char:CharSettings",
        "sentencepiece": "segmentation.sentence_piece:SentencePieceSettings",
        "morfessor": "segmentation.morfessor.settings:MorfessorSettings",
        "hybrid": "segmentation.analyzer.settings:HybridSettings",
        "crf": "segmentation.crf:CrfSettings",
        "bilstm-crf": "segmentation.bilstm_crf.settings:BilstmCrfSettings",
        "seq2seq": "segmentation.canonical.settings:Seq2seqSettings",
        "entropy": "segmentation.entropy.settings:EntropySettings",
    },
)
