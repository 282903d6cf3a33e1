# Which strength of segmentation wins at which model size.
corpus:
  train: demo
  language: hu
segmenters:
  # Stated as sizes, so that the units of any text fit the smallest budget.
  - type: fitted
    vocab_size: [100, 300, 1000, 3000]
marking: tag
models:
  - type: ngram
    max_ngrams: [20000, 100000, 400000]
