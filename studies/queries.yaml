# Finding a news story by its headline.
seed: 0
extra_seeds: []

corpora:
  headlines: {source: {dataset: reuters_headlines}, query: headline, text: body, vocabulary_size: 20000}

runs:
  bm25: {model: bm25, corpus: headlines}
  tfidf: {model: tfidf, corpus: headlines, sublinear: true}
  ngrams: {model: ngrams, corpus: headlines}
  lsa: {model: lsa, corpus: headlines}
  replicated_siamese: {model: replicated_siamese, corpus: headlines, epochs: 4}

cooccurrence_runs: {}

derived_runs: {}

evaluation:
  skip: [topics, coherence, words, pictures]
