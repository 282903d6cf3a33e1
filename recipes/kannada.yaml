# Kannada: the bundled grammar's hybrid segmenter against Morfessor and SentencePiece.
corpus:
  train: demo-kn # your own text: --set corpus.train=FILE
  language: kn
segmenters:
  - type: hybrid
    grammar: kannada
    grow: true
    vocab_size: [500, 2000]
    neural: # half the time of the default network, and cuts that are as good for this grammar
      width: 64
      decoder_width: 64
      layers: 2
      dropout: 0
  - type: morfessor
    vocab_size: [500, 2000]
  - type: fitted
    vocab_size: [125, 500, 2000]
  - type: sentencepiece
    vocab_size: [500, 2000]
marking: [left, tag]
models:
  - type: ngram
    order: 6
