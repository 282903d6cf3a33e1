# Words, letters, Morfessor and SentencePiece on a small model-written Hungarian text.
corpus:
  train: demo
  language: hu
segmenters:
  - type: word
  - type: char
  - type: morfessor
    corpus_weight: [0.3, 1.0]
  - type: sentencepiece
    vocab_size: [500, 1500]
marking: left
models:
  - type: ngram
    order: 4
  - type: lstm
    size: small
    only: morfessor-0.3
