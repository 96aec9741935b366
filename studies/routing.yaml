# How well new text is routed, from no labels to all of them. `python -m benchmarks.routing tables` makes the
# files: with few labels, the other training rows are unlabelled text, and no validation label is used.
seed: 0
extra_seeds: []

corpora:
  banking77_0: {source: {train: data/intents/banking77_0.csv, test: data/intents/banking77_test.csv}, label: label, classes: data/intents/banking77_classes.txt, validation_size: 0}
  banking77_5: {source: {train: data/intents/banking77_5.csv, test: data/intents/banking77_test.csv}, label: label, classes: data/intents/banking77_classes.txt, validation_size: 0}
  banking77_10: {source: {train: data/intents/banking77_10.csv, test: data/intents/banking77_test.csv}, label: label, classes: data/intents/banking77_classes.txt, validation_size: 0}
  banking77_all: {source: {train: data/intents/banking77_all.csv, test: data/intents/banking77_test.csv}, label: label, classes: data/intents/banking77_classes.txt, validation_size: 0.1}
  clinc150_0: {source: {train: data/intents/clinc150_0.csv, test: data/intents/clinc150_test.csv}, label: label, classes: data/intents/clinc150_classes.txt, validation_size: 0}
  clinc150_5: {source: {train: data/intents/clinc150_5.csv, test: data/intents/clinc150_test.csv}, label: label, classes: data/intents/clinc150_classes.txt, validation_size: 0}
  clinc150_10: {source: {train: data/intents/clinc150_10.csv, test: data/intents/clinc150_test.csv}, label: label, classes: data/intents/clinc150_classes.txt, validation_size: 0}
  clinc150_all: {source: {train: data/intents/clinc150_all.csv, test: data/intents/clinc150_test.csv}, label: label, classes: data/intents/clinc150_classes.txt, validation_size: 0.1}

runs:
  banking77_0_encoders: {model: fusion, corpus: banking77_0, weights: [1, 1], views: [sentence_encoder, {model: sentence_encoder, encoder: ibm-granite/granite-embedding-small-english-r2}]}
  banking77_5_encoders: {model: fusion, corpus: banking77_5, weights: [1, 1], views: [sentence_encoder, {model: sentence_encoder, encoder: ibm-granite/granite-embedding-small-english-r2}]}
  banking77_10_encoders: {model: fusion, corpus: banking77_10, weights: [1, 1], views: [sentence_encoder, {model: sentence_encoder, encoder: ibm-granite/granite-embedding-small-english-r2}]}
  banking77_all_encoders: {model: fusion, corpus: banking77_all, weights: [1, 1], views: [sentence_encoder, {model: sentence_encoder, encoder: ibm-granite/granite-embedding-small-english-r2}]}
  clinc150_0_encoders: {model: fusion, corpus: clinc150_0, weights: [1, 1], views: [sentence_encoder, {model: sentence_encoder, encoder: ibm-granite/granite-embedding-small-english-r2}]}
  clinc150_5_encoders: {model: fusion, corpus: clinc150_5, weights: [1, 1], views: [sentence_encoder, {model: sentence_encoder, encoder: ibm-granite/granite-embedding-small-english-r2}]}
  clinc150_10_encoders: {model: fusion, corpus: clinc150_10, weights: [1, 1], views: [sentence_encoder, {model: sentence_encoder, encoder: ibm-granite/granite-embedding-small-english-r2}]}
  clinc150_all_encoders: {model: fusion, corpus: clinc150_all, weights: [1, 1], views: [sentence_encoder, {model: sentence_encoder, encoder: ibm-granite/granite-embedding-small-english-r2}]}

cooccurrence_runs: {}

derived_runs:
  banking77_0_tuned: {model: tuned_encoder, corpus: banking77_0, prior: none, init_from: banking77_0_encoders}
  banking77_0_router: {model: probe, corpus: banking77_0, prior: none, init_from: banking77_0_tuned}
  banking77_5_tuned: {model: tuned_encoder, corpus: banking77_5, prior: none, init_from: banking77_5_encoders}
  banking77_5_router: {model: probe, corpus: banking77_5, prior: none, init_from: banking77_5_tuned}
  banking77_10_tuned: {model: tuned_encoder, corpus: banking77_10, prior: none, init_from: banking77_10_encoders}
  banking77_10_router: {model: probe, corpus: banking77_10, prior: none, init_from: banking77_10_tuned}
  banking77_all_router: {model: probe, corpus: banking77_all, prior: none, init_from: banking77_all_encoders}
  clinc150_0_tuned: {model: tuned_encoder, corpus: clinc150_0, prior: none, init_from: clinc150_0_encoders}
  clinc150_0_router: {model: probe, corpus: clinc150_0, prior: none, init_from: clinc150_0_tuned}
  clinc150_5_tuned: {model: tuned_encoder, corpus: clinc150_5, prior: none, init_from: clinc150_5_encoders}
  clinc150_5_router: {model: probe, corpus: clinc150_5, prior: none, init_from: clinc150_5_tuned}
  clinc150_10_tuned: {model: tuned_encoder, corpus: clinc150_10, prior: none, init_from: clinc150_10_encoders}
  clinc150_10_router: {model: probe, corpus: clinc150_10, prior: none, init_from: clinc150_10_tuned}
  clinc150_all_router: {model: probe, corpus: clinc150_all, prior: none, init_from: clinc150_all_encoders}

evaluation:
  skip: [retrieval, clustering, few_labels, search, pictures]
