# The DocNADE paper's table (Gupta et al. 2019), replicated and then contested.
# Files under data/ are not downloaded; docs/studies.md says where to get them.
# The *_text corpora hold the same documents as running text, for the sentence encoder.
seed: 0
extra_seeds: [1, 2]

corpora:
  20nsshort:
    source:
      train:
        url: https://raw.githubusercontent.com/pgcool/iDocNADEe/092616d2fcd9cdc6f0367d001d3c3f6865bd58fb/datasets/20NSshort/training_docnade.csv
        sha256: a7c75ace06f93d614e0431ffd037f85eb455f878bb8401f977499cf817c9ad49
      validation:
        url: https://raw.githubusercontent.com/pgcool/iDocNADEe/092616d2fcd9cdc6f0367d001d3c3f6865bd58fb/datasets/20NSshort/validation_docnade.csv
        sha256: 94f8d3751de432fd4d657add7ce3718dfdaf339056ff123202205b475b21cdc4
      test:
        url: https://raw.githubusercontent.com/pgcool/iDocNADEe/092616d2fcd9cdc6f0367d001d3c3f6865bd58fb/datasets/20NSshort/test_docnade.csv
        sha256: a7f89c8c6f20f0cad63523e730c2ed4d16f0fee6bd66283bb0cc1072f3f9e66c
    vocabulary:
      url: https://raw.githubusercontent.com/pgcool/iDocNADEe/092616d2fcd9cdc6f0367d001d3c3f6865bd58fb/datasets/20NSshort/vocab_docnade.vocab
      sha256: 3334ba1f4211c6f330f0ffc55123f5952f9be45760ec5fcbd50eda87391ac10d
    format: docnade_ids
    counts: sets
  20nsshort_text:
    source:
      train:
        url: https://raw.githubusercontent.com/pgcool/iDocNADEe/092616d2fcd9cdc6f0367d001d3c3f6865bd58fb/datasets/20NSshort/training.csv
        sha256: b233b7887b62a8eebb658ef337be36f9e1fa6f0907f809f02379467e2958f5d8
      validation:
        url: https://raw.githubusercontent.com/pgcool/iDocNADEe/092616d2fcd9cdc6f0367d001d3c3f6865bd58fb/datasets/20NSshort/validation.csv
        sha256: 87587b6f7c2934f13e04616a41f178538dd2a147321ed25724d03a8d6434226c
      test:
        url: https://raw.githubusercontent.com/pgcool/iDocNADEe/092616d2fcd9cdc6f0367d001d3c3f6865bd58fb/datasets/20NSshort/test.csv
        sha256: 74d62eba58cd47fe352ce3087c65f30d792479108f64e16761acb7ce001a9675
    format: docnade
  trec6:
    source:
      train:
        url: https://raw.githubusercontent.com/pgcool/iDocNADEe/092616d2fcd9cdc6f0367d001d3c3f6865bd58fb/datasets/TREC6/training_docnade.csv
        sha256: d94ef53c631997f901b0cd9a56a0ca0cb202c9bbf910591b9988794bc9b79ca9
      test:
        url: https://raw.githubusercontent.com/pgcool/iDocNADEe/092616d2fcd9cdc6f0367d001d3c3f6865bd58fb/datasets/TREC6/test_docnade.csv
        sha256: 0f8763de06f683e9a214648ab6bbcb3db24c31f61a009911cabb102245b4e553
    vocabulary:
      url: https://raw.githubusercontent.com/pgcool/iDocNADEe/092616d2fcd9cdc6f0367d001d3c3f6865bd58fb/datasets/TREC6/vocab_docnade.vocab
      sha256: f2145d1e3020f5e21410b854da5e5506afdd686f1b0ad5b0f1832697f2435132
    format: docnade_ids
    counts: sets
    validation_size: 500 # the authors' validation file is their test file
  trec6_text:
    source:
      train:
        url: https://raw.githubusercontent.com/pgcool/iDocNADEe/092616d2fcd9cdc6f0367d001d3c3f6865bd58fb/datasets/TREC6/training.csv
        sha256: 8f685c17f4de5375417a362a74f6eec38dae6a116502705a81f1c9a2f0560982
      test:
        url: https://raw.githubusercontent.com/pgcool/iDocNADEe/092616d2fcd9cdc6f0367d001d3c3f6865bd58fb/datasets/TREC6/test.csv
        sha256: 1c67bc87afe7c485251e71116f880cbe06edae3d13328cb19165019c32dc0429
    format: docnade
    encoding: latin-1
    validation_size: 500 # the authors' validation file is their test file
  tmntitle:
    source:
      train:
        url: https://raw.githubusercontent.com/pgcool/iDocNADEe/092616d2fcd9cdc6f0367d001d3c3f6865bd58fb/datasets/TMNtitle/training_docnade.csv
        sha256: ce1714aa6b1013954515f20e32cc92aa29ad29703ed36fcb4835607534b7fdf4
      validation:
        url: https://raw.githubusercontent.com/pgcool/iDocNADEe/092616d2fcd9cdc6f0367d001d3c3f6865bd58fb/datasets/TMNtitle/validation_docnade.csv
        sha256: 523678107b229091c4d6c144c5945cb44b22fbf7b8b1edf41ae61b3262180bb7
      test:
        url: https://raw.githubusercontent.com/pgcool/iDocNADEe/092616d2fcd9cdc6f0367d001d3c3f6865bd58fb/datasets/TMNtitle/test_docnade.csv
        sha256: 6ba1f0a82e993c4d6f1769dc42b2877476039a1283bd45c7a142ce3679a2dc7f
    vocabulary:
      url: https://raw.githubusercontent.com/pgcool/iDocNADEe/092616d2fcd9cdc6f0367d001d3c3f6865bd58fb/datasets/TMNtitle/vocab_docnade.vocab
      sha256: 9db1ed1f8de74aa0952b76397dae16ceb7014922b56a9eb8cb8437e3b9ddc067
    format: docnade_ids
    counts: sets
  tmntitle_text:
    source:
      train:
        url: https://raw.githubusercontent.com/pgcool/iDocNADEe/092616d2fcd9cdc6f0367d001d3c3f6865bd58fb/datasets/TMNtitle/training.csv
        sha256: f43898505fcdf44ac79da3ecb8db97f9c3a8c7d04c8d292dcb23fddb2779cd74
      validation:
        url: https://raw.githubusercontent.com/pgcool/iDocNADEe/092616d2fcd9cdc6f0367d001d3c3f6865bd58fb/datasets/TMNtitle/validation.csv
        sha256: 3d5a9d57cbd997886405b8dff62e6f4f5b5f32ea8f6fc28c08b6eb8f34bc226d
      test:
        url: https://raw.githubusercontent.com/pgcool/iDocNADEe/092616d2fcd9cdc6f0367d001d3c3f6865bd58fb/datasets/TMNtitle/test.csv
        sha256: b58f97864f733208e9b16846d85166a2099f7e55b22af8af21f75a8aff4e1024
    format: docnade
  tmn:
    source:
      train:
        url: https://raw.githubusercontent.com/pgcool/iDocNADEe/092616d2fcd9cdc6f0367d001d3c3f6865bd58fb/datasets/TMN/training_docnade.csv
        sha256: 2ed68b86aaec37e527be0755c818374bbe3b897e5309dd7a3ea22aa27d26ff3c
      validation:
        url: https://raw.githubusercontent.com/pgcool/iDocNADEe/092616d2fcd9cdc6f0367d001d3c3f6865bd58fb/datasets/TMN/validation_docnade.csv
        sha256: 02eacf3f315f3093fa94ec2cdc7b6ac52b33584d0d6901672982073a1e235fa0
      test:
        url: https://raw.githubusercontent.com/pgcool/iDocNADEe/092616d2fcd9cdc6f0367d001d3c3f6865bd58fb/datasets/TMN/test_docnade.csv
        sha256: 32ca35d2a0dc5b695954d8835ee8f705fcf82107e19638cf576d7151df167495
    vocabulary:
      url: https://raw.githubusercontent.com/pgcool/iDocNADEe/092616d2fcd9cdc6f0367d001d3c3f6865bd58fb/datasets/TMN/vocab_docnade.vocab
      sha256: bf2dbd1e220db292a20ea1e7f14ed6ce21f7fd303eca1f9e7e1275fde9643d27
    format: docnade_ids
    counts: sets
  tmn_text:
    source:
      train:
        url: https://raw.githubusercontent.com/pgcool/iDocNADEe/092616d2fcd9cdc6f0367d001d3c3f6865bd58fb/datasets/TMN/training.csv
        sha256: d4e7cdcd77513ca96dedfcf876eb4f35ed332d8540eec4786488bdc5c338b0e5
      validation:
        url: https://raw.githubusercontent.com/pgcool/iDocNADEe/092616d2fcd9cdc6f0367d001d3c3f6865bd58fb/datasets/TMN/validation.csv
        sha256: 9fcd4e6a072a87e3b76ffa5b3bba50e6391b0c81d29f8260549447781f77fa8d
      test:
        url: https://raw.githubusercontent.com/pgcool/iDocNADEe/092616d2fcd9cdc6f0367d001d3c3f6865bd58fb/datasets/TMN/test.csv
        sha256: 66e0a7d9e99aef62db744794f582f62a58c5d5f869805b5af6f12827f36213f4
    format: docnade

runs:
  # 20nsshort: baselines and priors
  20nsshort_unigram: {model: unigram, corpus: 20nsshort, repeat: false}
  20nsshort_tfidf: {model: tfidf, corpus: 20nsshort, repeat: false}
  20nsshort_lsa: {model: lsa, corpus: 20nsshort, repeat: false}
  20nsshort_lda: {model: lda, corpus: 20nsshort, epochs: 20, repeat: false}
  20nsshort_glove: {model: pretrained, corpus: 20nsshort, source: data/glove/glove.6B.50d.subset.txt.gz, pooling: sum, repeat: false}
  20nsshort_joined: {model: pretrained, corpus: 20nsshort, source: data/glove/glove.6B.50d.subset.txt.gz, encoder: sentence-transformers/all-MiniLM-L6-v2, pooling: sum, repeat: false}
  20nsshort_sentences: {model: sentence_encoder, corpus: 20nsshort_text, repeat: false}
  # 20nsshort: the paper's recipe
  20nsshort_paper_docnade_sigmoid: {model: docnade, corpus: 20nsshort, activation: sigmoid, objective: next_word, batch_size: 100, learning_rate: 0.001, schedule: constant, weight_decay: 0, l2: 0, dropout: 0, output_bias: zero, epochs: 1000, validate_every: 5, patience: 10, repeat: false}
  20nsshort_paper_docnade_tanh: {model: docnade, corpus: 20nsshort, activation: tanh, objective: next_word, batch_size: 100, learning_rate: 0.001, schedule: constant, weight_decay: 0, l2: 0, dropout: 0, output_bias: zero, epochs: 1000, validate_every: 5, patience: 10, repeat: false}
  # 20nsshort: the fast path
  20nsshort_docnade: {model: docnade, corpus: 20nsshort, epochs: 50, cuts: 2, l2: 1, weight_decay: 0.5, dropout: 0.5, validate_every: 0}
  20nsshort_idocnade: {model: idocnade, corpus: 20nsshort, epochs: 50, cuts: 2, l2: 1, weight_decay: 0.5, dropout: 0.5, validate_every: 0}
  20nsshort_deepdne: {model: deepdne, corpus: 20nsshort, epochs: 40, cuts: 2, l2: 1, dropout: 0.4, learning_rate: 0.002, validate_every: 0}
  20nsshort_ideepdne: {model: ideepdne, corpus: 20nsshort, epochs: 40, cuts: 2, l2: 1, dropout: 0.4, learning_rate: 0.002, validate_every: 0}
  # trec6: baselines and priors
  trec6_unigram: {model: unigram, corpus: trec6, repeat: false}
  trec6_tfidf: {model: tfidf, corpus: trec6, repeat: false}
  trec6_lsa: {model: lsa, corpus: trec6, repeat: false}
  trec6_lda: {model: lda, corpus: trec6, epochs: 20, repeat: false}
  trec6_glove: {model: pretrained, corpus: trec6, source: data/glove/glove.6B.50d.subset.txt.gz, pooling: sum, repeat: false}
  trec6_joined: {model: pretrained, corpus: trec6, source: data/glove/glove.6B.50d.subset.txt.gz, encoder: sentence-transformers/all-MiniLM-L6-v2, pooling: sum, repeat: false}
  trec6_sentences: {model: sentence_encoder, corpus: trec6_text, repeat: false}
  # trec6: the paper's recipe
  trec6_paper_docnade_sigmoid: {model: docnade, corpus: trec6, activation: sigmoid, objective: next_word, batch_size: 100, learning_rate: 0.001, schedule: constant, weight_decay: 0, l2: 0, dropout: 0, output_bias: zero, epochs: 1000, validate_every: 3, patience: 4, repeat: false}
  trec6_paper_docnade_tanh: {model: docnade, corpus: trec6, activation: tanh, objective: next_word, batch_size: 100, learning_rate: 0.001, schedule: constant, weight_decay: 0, l2: 0, dropout: 0, output_bias: zero, epochs: 1000, validate_every: 3, patience: 4, repeat: false}
  # trec6: the fast path
  trec6_docnade: {model: docnade, corpus: trec6, epochs: 30, dropout: 0.3, validate_every: 0}
  trec6_idocnade: {model: idocnade, corpus: trec6, epochs: 30, dropout: 0.3, validate_every: 0}
  trec6_deepdne: {model: deepdne, corpus: trec6, epochs: 20, dropout: 0.1, learning_rate: 0.002, validate_every: 0}
  trec6_ideepdne: {model: ideepdne, corpus: trec6, epochs: 20, dropout: 0.1, learning_rate: 0.002, validate_every: 0}
  # tmntitle: baselines and priors
  tmntitle_unigram: {model: unigram, corpus: tmntitle, repeat: false}
  tmntitle_tfidf: {model: tfidf, corpus: tmntitle, repeat: false}
  tmntitle_lsa: {model: lsa, corpus: tmntitle, repeat: false}
  tmntitle_lda: {model: lda, corpus: tmntitle, epochs: 5, repeat: false}
  tmntitle_glove: {model: pretrained, corpus: tmntitle, source: data/glove/glove.6B.50d.subset.txt.gz, pooling: sum, repeat: false}
  tmntitle_joined: {model: pretrained, corpus: tmntitle, source: data/glove/glove.6B.50d.subset.txt.gz, encoder: sentence-transformers/all-MiniLM-L6-v2, pooling: sum, repeat: false}
  tmntitle_sentences: {model: sentence_encoder, corpus: tmntitle_text, repeat: false}
  # tmntitle: the paper's recipe
  tmntitle_paper_docnade_sigmoid: {model: docnade, corpus: tmntitle, activation: sigmoid, objective: next_word, batch_size: 100, learning_rate: 0.001, schedule: constant, weight_decay: 0, l2: 0, dropout: 0, output_bias: zero, epochs: 1000, validate_every: 2, patience: 3, repeat: false}
  tmntitle_paper_docnade_tanh: {model: docnade, corpus: tmntitle, activation: tanh, objective: next_word, batch_size: 100, learning_rate: 0.001, schedule: constant, weight_decay: 0, l2: 0, dropout: 0, output_bias: zero, epochs: 1000, validate_every: 2, patience: 3, repeat: false}
  # tmntitle: the fast path
  tmntitle_docnade: {model: docnade, corpus: tmntitle, epochs: 15, batch_size: 512, learning_rate: 0.007, l2: 1, weight_decay: 0.25, validate_every: 0}
  tmntitle_idocnade: {model: idocnade, corpus: tmntitle, epochs: 15, batch_size: 512, learning_rate: 0.007, l2: 1, weight_decay: 0.25, validate_every: 0}
  tmntitle_deepdne: {model: deepdne, corpus: tmntitle, epochs: 12, batch_size: 512, learning_rate: 0.004, dropout: 0.1, validate_every: 0}
  tmntitle_ideepdne: {model: ideepdne, corpus: tmntitle, epochs: 12, batch_size: 512, learning_rate: 0.004, dropout: 0.1, validate_every: 0}
  # tmn: baselines and priors
  tmn_unigram: {model: unigram, corpus: tmn, repeat: false}
  tmn_tfidf: {model: tfidf, corpus: tmn, repeat: false}
  tmn_lsa: {model: lsa, corpus: tmn, repeat: false}
  tmn_lda: {model: lda, corpus: tmn, epochs: 5, repeat: false}
  tmn_glove: {model: pretrained, corpus: tmn, source: data/glove/glove.6B.50d.subset.txt.gz, pooling: sum, repeat: false}
  tmn_joined: {model: pretrained, corpus: tmn, source: data/glove/glove.6B.50d.subset.txt.gz, encoder: sentence-transformers/all-MiniLM-L6-v2, pooling: sum, repeat: false}
  tmn_sentences: {model: sentence_encoder, corpus: tmn_text, repeat: false}
  # tmn: the paper's recipe
  tmn_paper_docnade_sigmoid: {model: docnade, corpus: tmn, activation: sigmoid, objective: next_word, batch_size: 100, learning_rate: 0.001, schedule: constant, weight_decay: 0, l2: 0, dropout: 0, output_bias: zero, epochs: 1000, validate_every: 2, patience: 3, repeat: false}
  tmn_paper_docnade_tanh: {model: docnade, corpus: tmn, activation: tanh, objective: next_word, batch_size: 100, learning_rate: 0.001, schedule: constant, weight_decay: 0, l2: 0, dropout: 0, output_bias: zero, epochs: 1000, validate_every: 2, patience: 3, repeat: false}
  # tmn: the fast path
  tmn_docnade: {model: docnade, corpus: tmn, epochs: 15, batch_size: 512, learning_rate: 0.007, l2: 1, weight_decay: 0.25, validate_every: 0}
  tmn_idocnade: {model: idocnade, corpus: tmn, epochs: 15, batch_size: 512, learning_rate: 0.007, l2: 1, weight_decay: 0.25, validate_every: 0}
  tmn_deepdne: {model: deepdne, corpus: tmn, epochs: 12, batch_size: 512, learning_rate: 0.004, dropout: 0.1, validate_every: 0}
  tmn_ideepdne: {model: ideepdne, corpus: tmn, epochs: 12, batch_size: 512, learning_rate: 0.004, dropout: 0.1, validate_every: 0}

cooccurrence_runs: {}

derived_runs:
  # 20nsshort: the paper's recipe
  20nsshort_paper_idocnade_sigmoid: {model: idocnade, corpus: 20nsshort, prior: none, init_from: 20nsshort_paper_docnade_sigmoid, activation: sigmoid, objective: next_word, batch_size: 100, learning_rate: 0.001, schedule: constant, weight_decay: 0, l2: 0, dropout: 0, output_bias: zero, epochs: 1000, validate_every: 5, patience: 10, repeat: false}
  20nsshort_paper_docnadee_sigmoid: {model: docnadee, corpus: 20nsshort, prior: 20nsshort_glove, init_from: 20nsshort_paper_docnade_sigmoid, activation: sigmoid, standardize_prior: false, prior_in_output: false, prior_weight: 0.1, objective: next_word, batch_size: 100, learning_rate: 0.001, schedule: constant, weight_decay: 0, l2: 0, dropout: 0, output_bias: zero, epochs: 1000, validate_every: 5, patience: 10, repeat: false}
  20nsshort_paper_idocnadee_sigmoid: {model: idocnadee, corpus: 20nsshort, prior: 20nsshort_glove, init_from: 20nsshort_paper_docnade_sigmoid, activation: sigmoid, standardize_prior: false, prior_in_output: false, prior_weight: 0.1, objective: next_word, batch_size: 100, learning_rate: 0.001, schedule: constant, weight_decay: 0, l2: 0, dropout: 0, output_bias: zero, epochs: 1000, validate_every: 5, patience: 10, repeat: false}
  20nsshort_paper_idocnade_tanh: {model: idocnade, corpus: 20nsshort, prior: none, init_from: 20nsshort_paper_docnade_tanh, activation: tanh, objective: next_word, batch_size: 100, learning_rate: 0.001, schedule: constant, weight_decay: 0, l2: 0, dropout: 0, output_bias: zero, epochs: 1000, validate_every: 5, patience: 10, repeat: false}
  20nsshort_paper_docnadee_tanh: {model: docnadee, corpus: 20nsshort, prior: 20nsshort_glove, init_from: 20nsshort_paper_docnade_tanh, activation: tanh, standardize_prior: false, prior_in_output: false, prior_weight: 0.1, objective: next_word, batch_size: 100, learning_rate: 0.001, schedule: constant, weight_decay: 0, l2: 0, dropout: 0, output_bias: zero, epochs: 1000, validate_every: 5, patience: 10, repeat: false}
  20nsshort_paper_idocnadee_tanh: {model: idocnadee, corpus: 20nsshort, prior: 20nsshort_glove, init_from: 20nsshort_paper_docnade_tanh, activation: tanh, standardize_prior: false, prior_in_output: false, prior_weight: 0.1, objective: next_word, batch_size: 100, learning_rate: 0.001, schedule: constant, weight_decay: 0, l2: 0, dropout: 0, output_bias: zero, epochs: 1000, validate_every: 5, patience: 10, repeat: false}
  # 20nsshort: the fast path, and docnadee tuned for one figure each
  20nsshort_docnadee: {model: docnadee, corpus: 20nsshort, prior: 20nsshort_joined, init_from: none, epochs: 50, cuts: 2, l2: 1, weight_decay: 0.5, dropout: 0.5, validate_every: 0}
  20nsshort_idocnadee: {model: idocnadee, corpus: 20nsshort, prior: 20nsshort_joined, init_from: none, epochs: 50, cuts: 2, l2: 1, weight_decay: 0.5, dropout: 0.5, validate_every: 0}
  20nsshort_deepdnee: {model: deepdnee, corpus: 20nsshort, prior: 20nsshort_joined, init_from: none, epochs: 40, cuts: 2, l2: 1, dropout: 0.4, learning_rate: 0.002, validate_every: 0}
  20nsshort_ideepdnee: {model: ideepdnee, corpus: 20nsshort, prior: 20nsshort_joined, init_from: none, epochs: 40, cuts: 2, l2: 1, dropout: 0.4, learning_rate: 0.002, validate_every: 0}
  20nsshort_likelihood: {model: docnadee, corpus: 20nsshort, prior: 20nsshort_joined, init_from: none, epochs: 50, cuts: 2, l2: 1, weight_decay: 1, dropout: 0.5, output_bias: zero, validate_every: 0}
  20nsshort_retrieval: {model: docnadee, corpus: 20nsshort, prior: 20nsshort_joined, init_from: none, epochs: 50, cuts: 2, l2: 1, weight_decay: 1, dropout: 0.7, validate_every: 0}
  20nsshort_wide: {model: docnadee, corpus: 20nsshort, prior: 20nsshort_joined, init_from: none, hidden: 2048, epochs: 20, learning_rate: 0.001, l2: 0, length_power: 0.5, prior_weight: 0.7, validate_every: 0}
  # trec6: the paper's recipe
  trec6_paper_idocnade_sigmoid: {model: idocnade, corpus: trec6, prior: none, init_from: trec6_paper_docnade_sigmoid, activation: sigmoid, objective: next_word, batch_size: 100, learning_rate: 0.001, schedule: constant, weight_decay: 0, l2: 0, dropout: 0, output_bias: zero, epochs: 1000, validate_every: 3, patience: 4, repeat: false}
  trec6_paper_docnadee_sigmoid: {model: docnadee, corpus: trec6, prior: trec6_glove, init_from: trec6_paper_docnade_sigmoid, activation: sigmoid, standardize_prior: false, prior_in_output: false, prior_weight: 0.1, objective: next_word, batch_size: 100, learning_rate: 0.001, schedule: constant, weight_decay: 0, l2: 0, dropout: 0, output_bias: zero, epochs: 1000, validate_every: 3, patience: 4, repeat: false}
  trec6_paper_idocnadee_sigmoid: {model: idocnadee, corpus: trec6, prior: trec6_glove, init_from: trec6_paper_docnade_sigmoid, activation: sigmoid, standardize_prior: false, prior_in_output: false, prior_weight: 0.1, objective: next_word, batch_size: 100, learning_rate: 0.001, schedule: constant, weight_decay: 0, l2: 0, dropout: 0, output_bias: zero, epochs: 1000, validate_every: 3, patience: 4, repeat: false}
  trec6_paper_idocnade_tanh: {model: idocnade, corpus: trec6, prior: none, init_from: trec6_paper_docnade_tanh, activation: tanh, objective: next_word, batch_size: 100, learning_rate: 0.001, schedule: constant, weight_decay: 0, l2: 0, dropout: 0, output_bias: zero, epochs: 1000, validate_every: 3, patience: 4, repeat: false}
  trec6_paper_docnadee_tanh: {model: docnadee, corpus: trec6, prior: trec6_glove, init_from: trec6_paper_docnade_tanh, activation: tanh, standardize_prior: false, prior_in_output: false, prior_weight: 0.1, objective: next_word, batch_size: 100, learning_rate: 0.001, schedule: constant, weight_decay: 0, l2: 0, dropout: 0, output_bias: zero, epochs: 1000, validate_every: 3, patience: 4, repeat: false}
  trec6_paper_idocnadee_tanh: {model: idocnadee, corpus: trec6, prior: trec6_glove, init_from: trec6_paper_docnade_tanh, activation: tanh, standardize_prior: false, prior_in_output: false, prior_weight: 0.1, objective: next_word, batch_size: 100, learning_rate: 0.001, schedule: constant, weight_decay: 0, l2: 0, dropout: 0, output_bias: zero, epochs: 1000, validate_every: 3, patience: 4, repeat: false}
  # trec6: the fast path, and docnadee tuned for one figure each
  trec6_docnadee: {model: docnadee, corpus: trec6, prior: trec6_joined, init_from: none, epochs: 30, dropout: 0.3, validate_every: 0}
  trec6_idocnadee: {model: idocnadee, corpus: trec6, prior: trec6_joined, init_from: none, epochs: 30, dropout: 0.3, validate_every: 0}
  trec6_deepdnee: {model: deepdnee, corpus: trec6, prior: trec6_joined, init_from: none, epochs: 20, dropout: 0.1, learning_rate: 0.002, validate_every: 0}
  trec6_ideepdnee: {model: ideepdnee, corpus: trec6, prior: trec6_joined, init_from: none, epochs: 20, dropout: 0.1, learning_rate: 0.002, validate_every: 0}
  trec6_likelihood: {model: docnadee, corpus: trec6, prior: trec6_joined, init_from: none, hidden: 400, epochs: 40, learning_rate: 0.004, dropout: 0.3, l2: 2, validate_every: 0}
  trec6_cuts: {model: docnadee, corpus: trec6, prior: trec6_joined, init_from: none, hidden: 400, cuts: 3, epochs: 30, learning_rate: 0.004, dropout: 0.3, l2: 2, validate_every: 0}
  trec6_retrieval: {model: docnadee, corpus: trec6, prior: trec6_joined, init_from: none, epochs: 40, learning_rate: 0.01, l2: 0, weight_decay: 0.5, dropout: 0.4, validate_every: 0}
  trec6_wide: {model: docnadee, corpus: trec6, prior: trec6_joined, init_from: none, hidden: 2048, epochs: 4, learning_rate: 0.001, l2: 0, prior_weight: 0.5, validate_every: 0}
  # tmntitle: what GloVe adds under the paper's recipe
  tmntitle_paper_docnadee_sigmoid: {model: docnadee, corpus: tmntitle, prior: tmntitle_glove, init_from: tmntitle_paper_docnade_sigmoid, activation: sigmoid, standardize_prior: false, prior_in_output: false, prior_weight: 1, objective: next_word, batch_size: 100, learning_rate: 0.001, schedule: constant, weight_decay: 0, l2: 0, dropout: 0, output_bias: zero, epochs: 1000, validate_every: 2, patience: 3, repeat: false}
  tmntitle_paper_docnadee_tanh: {model: docnadee, corpus: tmntitle, prior: tmntitle_glove, init_from: tmntitle_paper_docnade_tanh, activation: tanh, standardize_prior: false, prior_in_output: false, prior_weight: 1, objective: next_word, batch_size: 100, learning_rate: 0.001, schedule: constant, weight_decay: 0, l2: 0, dropout: 0, output_bias: zero, epochs: 1000, validate_every: 2, patience: 3, repeat: false}
  # tmntitle: the fast path, and docnadee tuned for one figure each
  tmntitle_docnadee: {model: docnadee, corpus: tmntitle, prior: tmntitle_joined, init_from: none, epochs: 15, batch_size: 512, learning_rate: 0.007, l2: 1, weight_decay: 0.25, validate_every: 0}
  tmntitle_idocnadee: {model: idocnadee, corpus: tmntitle, prior: tmntitle_joined, init_from: none, epochs: 15, batch_size: 512, learning_rate: 0.007, l2: 1, weight_decay: 0.25, validate_every: 0}
  tmntitle_deepdnee: {model: deepdnee, corpus: tmntitle, prior: tmntitle_joined, init_from: none, epochs: 12, batch_size: 512, learning_rate: 0.004, dropout: 0.1, validate_every: 0}
  tmntitle_ideepdnee: {model: ideepdnee, corpus: tmntitle, prior: tmntitle_joined, init_from: none, epochs: 12, batch_size: 512, learning_rate: 0.004, dropout: 0.1, validate_every: 0}
  tmntitle_likelihood: {model: docnadee, corpus: tmntitle, prior: tmntitle_joined, init_from: none, hidden: 512, epochs: 45, batch_size: 512, learning_rate: 0.004, l2: 1, weight_decay: 0.17, dropout: 0.3, validate_every: 0}
  tmntitle_retrieval: {model: docnadee, corpus: tmntitle, prior: tmntitle_joined, init_from: none, epochs: 8, batch_size: 512, l2: 0, weight_decay: 2, length_power: 0.5, validate_every: 0}
  tmntitle_wide: {model: docnadee, corpus: tmntitle, prior: tmntitle_joined, init_from: none, hidden: 1024, epochs: 4, batch_size: 512, learning_rate: 0.002, l2: 0, prior_weight: 0.7, validate_every: 0}
  # tmn: the fast path, and docnadee tuned for one figure each
  tmn_docnadee: {model: docnadee, corpus: tmn, prior: tmn_joined, init_from: none, epochs: 15, batch_size: 512, learning_rate: 0.007, l2: 1, weight_decay: 0.25, validate_every: 0}
  tmn_idocnadee: {model: idocnadee, corpus: tmn, prior: tmn_joined, init_from: none, epochs: 15, batch_size: 512, learning_rate: 0.007, l2: 1, weight_decay: 0.25, validate_every: 0}
  tmn_deepdnee: {model: deepdnee, corpus: tmn, prior: tmn_joined, init_from: none, epochs: 12, batch_size: 512, learning_rate: 0.004, dropout: 0.1, validate_every: 0}
  tmn_ideepdnee: {model: ideepdnee, corpus: tmn, prior: tmn_joined, init_from: none, epochs: 12, batch_size: 512, learning_rate: 0.004, dropout: 0.1, validate_every: 0}
  tmn_likelihood: {model: docnadee, corpus: tmn, prior: tmn_joined, init_from: none, hidden: 512, epochs: 60, batch_size: 512, learning_rate: 0.004, l2: 2, dropout: 0.3, length_power: 0.3, validate_every: 0}
  tmn_retrieval: {model: docnadee, corpus: tmn, prior: tmn_joined, init_from: none, epochs: 12, batch_size: 512, l2: 0, weight_decay: 1, dropout: 0.85, validate_every: 0}
  tmn_wide: {model: docnadee, corpus: tmn, prior: tmn_joined, init_from: none, hidden: 1024, epochs: 5, batch_size: 512, learning_rate: 0.002, l2: 0, length_power: 0.5, prior_weight: 0.7, validate_every: 0}

evaluation:
  skip: [clustering, words, pictures]
