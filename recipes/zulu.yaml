# Zulu: segmenters that learn from gold morphs against those that do not, as units of a 6-gram.
corpus:
  train: demo-zu # your own text: --set corpus.train=FILE
  language: zu
segmenters:
  - type: morfessor
    vocab_size: 2000
  - type: sentencepiece
    vocab_size: 2000
  - type: crf
    annotations: zulu-gold.txt # your own gold: --set segmenters.2.annotations=FILE, and 3 and 4
    labels: false
    vocab_size: 2000
  - type: bilstm-crf
    annotations: zulu-gold.txt
    vocab_size: 2000
  - type: seq2seq
    annotations: zulu-gold.txt
    vocab_size: 2000
  - type: entropy
    vocab_size: 2000
  - type: word
  - type: fitted
    vocab_size: [125, 500, 2000]
marking: [left, tag]
models:
  - type: ngram
    order: 6
