# An LSTM alone, interpolated with a 6-gram, and poured into n-grams for one-pass decoding.
corpus:
  train: demo
  language: hu
segmenters:
  - type: sentencepiece
    vocab_size: 4000
marking: sentencepiece
models:
  - type: ngram
    max_ngrams: [null, 400000]
  - type: lstm # or transformer; the rows below reuse this model
  - type: interpolate
  - type: augmented
    max_ngrams: [null, 400000]
