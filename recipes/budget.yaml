# Which strength of segmentation wins at which model size.
corpus:
  train: demo
  language: hu
segmenters:
  - type: morfessor
    corpus_weight: [0.1, 0.3, 1.0]
marking: left
models:
  - type: ngram
    # These suit the demo text. For a million words, try [30000, 100000, 400000].
    max_ngrams: [5000, 10000, 30000]
