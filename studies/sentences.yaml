# Similarity of sentence pairs, and sentiment up a parse tree.
seed: 0
extra_seeds: []

corpora:
  sick:
    source:
      train:
        url: https://raw.githubusercontent.com/brmson/dataset-sts/e1d3375f5b3bc24f21aa4e46f96eb379e9fc1081/data/sts/sick2014/SICK_train.txt
        sha256: 266cf8047149bd1d68138dd30439f3122bff30069740ac6705bb6197d9f1b48e
      validation:
        url: https://raw.githubusercontent.com/brmson/dataset-sts/e1d3375f5b3bc24f21aa4e46f96eb379e9fc1081/data/sts/sick2014/SICK_trial.txt
        sha256: 5a88cfb62f8c6bd2a3cce0f2421ba2cb8c2be5ab4a800f6f01e2c64aafb7db56
      test:
        url: https://raw.githubusercontent.com/brmson/dataset-sts/e1d3375f5b3bc24f21aa4e46f96eb379e9fc1081/data/sts/sick2014/SICK_test_annotated.txt
        sha256: 2b8aa806658d6fc23c6824c83776c2d4fee7556000817b5ec0f982861413b7d0
    format: tsv
    id: pair_ID
    text: sentence_A
    paired_text: sentence_B
    score: relatedness_score
    stop_words: null
  sst5:
    source:
      train:
        url: https://raw.githubusercontent.com/bogatyy/cs224d/cfa36b582f681d425ae373baf61a6a1940170c9a/assignment3/trees/train.txt
        sha256: e2f3f41b0b1e6d4dddc0effe3bfc2d27ed8928079aa9a03d652311614fc5feb7
      validation:
        url: https://raw.githubusercontent.com/bogatyy/cs224d/cfa36b582f681d425ae373baf61a6a1940170c9a/assignment3/trees/dev.txt
        sha256: 0e9336aed6e4730e19f58d00a77b3f0297efdb755f7b5e598c98a05e3f97ea40
      test:
        url: https://raw.githubusercontent.com/bogatyy/cs224d/cfa36b582f681d425ae373baf61a6a1940170c9a/assignment3/trees/test.txt
        sha256: 6e54806dee95cf80cd918e7dfb3f6770f6df24bf826f289a4d1f709e1c8f6761
    format: trees
    stop_words: null
    vocabulary_size: null

runs:
  sick_tfidf: {model: tfidf, corpus: sick}
  sick_glove: {model: pretrained, corpus: sick, source: {dataset: glove}}
  sick_sentences: {model: sentence_encoder, corpus: sick}
  sick_docnade: {model: docnade, corpus: sick, validate_every: 10}
  sst5_tfidf: {model: tfidf, corpus: sst5}
  sst5_glove: {model: pretrained, corpus: sst5, source: {dataset: glove}}

cooccurrence_runs: {}

derived_runs:
  sick_seq2seq: {model: seq2seq, corpus: sick, prior: sick_glove, init_from: none, hidden: 100, epochs: 4}
  sick_siamese: {model: siamese_lstm, corpus: sick, prior: sick_glove, init_from: none}
  sick_siamese_from_seq2seq: {model: siamese_lstm, corpus: sick, prior: none, init_from: sick_seq2seq}
  sst5_recursive: {model: recursive, corpus: sst5, prior: sst5_glove, init_from: none, patience: 3}

rank_by: accuracy
evaluation:
  skip: [likelihood, retrieval, clustering, coherence, topics, words, confidence, few_labels, search, pictures]
