# How well new text is routed with five labels a class, and with all of them.
# With few labels, the other training rows are unlabelled text, and there is no validation split.
seed: 0
extra_seeds: []

corpora:
  banking77_5:
    source:
      train: {dataset: banking77_few_labels, member: train_5.csv}
      test: {dataset: banking77_few_labels, member: test.csv}
    label: label
    classes: {dataset: banking77_few_labels, member: classes.txt}
    validation_size: 0
  banking77_all:
    source:
      train: {dataset: banking77_few_labels, member: train_all.csv}
      test: {dataset: banking77_few_labels, member: test.csv}
    label: label
    classes: {dataset: banking77_few_labels, member: classes.txt}
    validation_size: 0.1
  clinc150_5:
    source:
      train: {dataset: clinc150_few_labels, member: train_5.csv}
      test: {dataset: clinc150_few_labels, member: test.csv}
    label: label
    classes: {dataset: clinc150_few_labels, member: classes.txt}
    validation_size: 0
  clinc150_all:
    source:
      train: {dataset: clinc150_few_labels, member: train_all.csv}
      test: {dataset: clinc150_few_labels, member: test.csv}
    label: label
    classes: {dataset: clinc150_few_labels, member: classes.txt}
    validation_size: 0.1

runs:
  banking77_5_minilm: {model: sentence_encoder, corpus: banking77_5}
  banking77_5_encoders: {model: fusion, corpus: banking77_5, views: [{model: sentence_encoder, encoder: sentence-transformers/all-MiniLM-L6-v2}, {model: sentence_encoder, encoder: ibm-granite/granite-embedding-small-english-r2}], weights: [1, 1]}
  banking77_all_minilm: {model: sentence_encoder, corpus: banking77_all}
  banking77_all_ensemble: {model: ensemble, corpus: banking77_all, views: {encoders: {model: fusion, views: [{model: sentence_encoder, encoder: sentence-transformers/all-MiniLM-L6-v2}, {model: sentence_encoder, encoder: ibm-granite/granite-embedding-small-english-r2}], weights: [1, 1]}, words: {model: ngrams, characters: 0, marks: true, features: 20000}, characters: {model: ngrams, words: 0, features: 20000}}}
  clinc150_5_minilm: {model: sentence_encoder, corpus: clinc150_5}
  clinc150_5_encoders: {model: fusion, corpus: clinc150_5, views: [{model: sentence_encoder, encoder: sentence-transformers/all-MiniLM-L6-v2}, {model: sentence_encoder, encoder: ibm-granite/granite-embedding-small-english-r2}], weights: [1, 1]}
  clinc150_all_minilm: {model: sentence_encoder, corpus: clinc150_all}
  clinc150_all_ensemble: {model: ensemble, corpus: clinc150_all, views: {encoders: {model: fusion, views: [{model: sentence_encoder, encoder: sentence-transformers/all-MiniLM-L6-v2}, {model: sentence_encoder, encoder: ibm-granite/granite-embedding-small-english-r2}], weights: [1, 1]}, words: {model: ngrams, characters: 0, marks: true, features: 20000}, characters: {model: ngrams, words: 0, features: 20000}}}

cooccurrence_runs: {}

derived_runs:
  banking77_5_regression: {model: "rivals.py:Regression", corpus: banking77_5, prior: none, init_from: banking77_5_minilm}
  banking77_5_tuned: {model: tuned_encoder, corpus: banking77_5, prior: none, init_from: banking77_5_encoders}
  banking77_all_regression: {model: "rivals.py:Regression", corpus: banking77_all, prior: none, init_from: banking77_all_minilm}
  clinc150_5_regression: {model: "rivals.py:Regression", corpus: clinc150_5, prior: none, init_from: clinc150_5_minilm}
  clinc150_5_tuned: {model: tuned_encoder, corpus: clinc150_5, prior: none, init_from: clinc150_5_encoders}
  clinc150_all_regression: {model: "rivals.py:Regression", corpus: clinc150_all, prior: none, init_from: clinc150_all_minilm}

rank_by: accuracy
evaluation:
  skip: [retrieval, clustering, confidence, few_labels, search, pictures]
