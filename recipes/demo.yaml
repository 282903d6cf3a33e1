# Words, letters and three kinds of morph on a small model-written Hungarian text.
corpus:
  train: demo
  language: hu
segmenters:
  - type: word
  - type: char
  - type: morfessor
    corpus_weight: [0.3, 1.0]
  - type: fitted
    vocab_size: [150, 500, 1500]
  - type: sentencepiece
    vocab_size: [150, 500, 1500]
marking: [left, tag]
models:
  - type: ngram
    order: 4
  - type: lstm
    size: small
    only: morfessor-0.3_left
