# The DocNADE paper's table (Gupta et al. 2019), replicated and then contested.
seed: 0
extra_seeds: []

corpora:
  newsgroups:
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

runs:
  newsgroups_tfidf: {model: tfidf, corpus: newsgroups}
  newsgroups_glove: {model: pretrained, corpus: newsgroups, source: {dataset: glove}, pooling: sum}
  newsgroups_defaults: {model: docnade, corpus: newsgroups, exclude_seen: false, validate_every: 10}
  newsgroups_paper_docnade_sigmoid: {model: docnade, corpus: newsgroups, activation: sigmoid, objective: next_word, batch_size: 100, learning_rate: 0.001, schedule: constant, weight_decay: 0, l2: 0, dropout: 0, output_bias: zero, exclude_seen: false, epochs: 1000, validate_every: 5, patience: 10}
  trec6_tfidf: {model: tfidf, corpus: trec6}
  trec6_glove: {model: pretrained, corpus: trec6, source: {dataset: glove}, pooling: sum}
  trec6_defaults: {model: docnade, corpus: trec6, exclude_seen: false, validate_every: 10}
  trec6_paper_docnade_sigmoid: {model: docnade, corpus: trec6, activation: sigmoid, objective: next_word, batch_size: 100, learning_rate: 0.001, schedule: constant, weight_decay: 0, l2: 0, dropout: 0, output_bias: zero, exclude_seen: false, epochs: 1000, validate_every: 3, patience: 4}
  tmntitle_tfidf: {model: tfidf, corpus: tmntitle}
  tmntitle_glove: {model: pretrained, corpus: tmntitle, source: {dataset: glove}, pooling: sum}
  tmntitle_defaults: {model: docnade, corpus: tmntitle, exclude_seen: false, validate_every: 10}
  tmn_tfidf: {model: tfidf, corpus: tmn}
  tmn_glove: {model: pretrained, corpus: tmn, source: {dataset: glove}, pooling: sum}
  tmn_defaults: {model: docnade, corpus: tmn, exclude_seen: false, validate_every: 10}

cooccurrence_runs: {}

derived_runs:
  newsgroups_paper_idocnade_sigmoid: {model: idocnade, corpus: newsgroups, prior: none, init_from: newsgroups_paper_docnade_sigmoid, activation: sigmoid, objective: next_word, batch_size: 100, learning_rate: 0.001, schedule: constant, weight_decay: 0, l2: 0, dropout: 0, output_bias: zero, exclude_seen: false, epochs: 1000, validate_every: 5, patience: 10}
  newsgroups_paper_docnadee_sigmoid: {model: docnadee, corpus: newsgroups, prior: newsgroups_glove, init_from: newsgroups_paper_docnade_sigmoid, activation: sigmoid, standardize_prior: false, prior_in_output: false, prior_weight: 0.1, objective: next_word, batch_size: 100, learning_rate: 0.001, schedule: constant, weight_decay: 0, l2: 0, dropout: 0, output_bias: zero, exclude_seen: false, epochs: 1000, validate_every: 5, patience: 10}
  newsgroups_paper_idocnadee_sigmoid: {model: idocnadee, corpus: newsgroups, prior: newsgroups_glove, init_from: newsgroups_paper_docnade_sigmoid, activation: sigmoid, standardize_prior: false, prior_in_output: false, prior_weight: 0.1, objective: next_word, batch_size: 100, learning_rate: 0.001, schedule: constant, weight_decay: 0, l2: 0, dropout: 0, output_bias: zero, exclude_seen: false, epochs: 1000, validate_every: 5, patience: 10}
  newsgroups_plain_likelihood: {model: docnadee, corpus: newsgroups, prior: newsgroups_glove, init_from: none, hidden: 400, epochs: 120, cuts: 2, learning_rate: 0.003, l2: 0.3, weight_decay: 1, dropout: 0.8, output_bias: zero, prior_weight: 0.5, prior_in_output: false, exclude_seen: false, validate_every: 0}
  newsgroups_plain_retrieval: {model: docnadee, corpus: newsgroups, prior: newsgroups_glove, init_from: none, epochs: 50, cuts: 2, l2: 1, weight_decay: 2, dropout: 0.5, prior_in_output: false, exclude_seen: false, validate_every: 0, learning_rate: 0.005}
  newsgroups_plain_wide: {model: docnadee, corpus: newsgroups, prior: newsgroups_glove, init_from: none, hidden: 2048, epochs: 20, learning_rate: 0.001, l2: 0, length_power: 0.5, prior_weight: 0.7, prior_in_output: false, exclude_seen: false, validate_every: 0, cuts: 1, weight_decay: 0.1, dropout: 0.2}
  trec6_plain_likelihood: {model: docnadee, corpus: trec6, prior: trec6_glove, init_from: none, hidden: 400, epochs: 30, cuts: 2, learning_rate: 0.004, l2: 0.5, dropout: 0.5, prior_in_output: false, exclude_seen: false, validate_every: 0, weight_decay: 0.1}
  trec6_plain_retrieval: {model: docnadee, corpus: trec6, prior: trec6_glove, init_from: none, epochs: 40, learning_rate: 0.01, l2: 0, weight_decay: 0.5, dropout: 0.4, prior_in_output: false, exclude_seen: false, validate_every: 0, cuts: 1}
  trec6_plain_wide: {model: docnadee, corpus: trec6, prior: trec6_glove, init_from: none, hidden: 2048, epochs: 4, learning_rate: 0.001, l2: 0, prior_weight: 0.5, prior_in_output: false, exclude_seen: false, validate_every: 0, cuts: 1, weight_decay: 0.1, dropout: 0.2}
  tmntitle_plain_likelihood: {model: docnadee, corpus: tmntitle, prior: tmntitle_glove, init_from: none, hidden: 400, epochs: 45, batch_size: 512, learning_rate: 0.004, l2: 1, weight_decay: 0.17, dropout: 0.3, prior_in_output: false, exclude_seen: false, validate_every: 0, cuts: 1}
  tmntitle_plain_retrieval: {model: docnadee, corpus: tmntitle, prior: tmntitle_glove, init_from: none, epochs: 8, batch_size: 512, l2: 0, weight_decay: 2, length_power: 0.5, prior_in_output: false, exclude_seen: false, validate_every: 0, cuts: 1, learning_rate: 0.005, dropout: 0.2}
  tmntitle_plain_wide: {model: docnadee, corpus: tmntitle, prior: tmntitle_glove, init_from: none, hidden: 1024, epochs: 4, batch_size: 512, learning_rate: 0.002, l2: 0, prior_weight: 0.7, prior_in_output: false, exclude_seen: false, validate_every: 0, cuts: 1, weight_decay: 0.1, dropout: 0.2}
  tmn_plain_likelihood: {model: docnadee, corpus: tmn, prior: tmn_glove, init_from: none, hidden: 400, epochs: 40, batch_size: 512, learning_rate: 0.004, l2: 2, dropout: 0.3, length_power: 0.3, prior_in_output: false, exclude_seen: false, validate_every: 0, cuts: 1, weight_decay: 0.1}
  tmn_plain_retrieval: {model: docnadee, corpus: tmn, prior: tmn_glove, init_from: none, epochs: 12, batch_size: 512, l2: 0, weight_decay: 1, dropout: 0.85, prior_in_output: false, exclude_seen: false, validate_every: 0, cuts: 1, learning_rate: 0.005}
  tmn_plain_wide: {model: docnadee, corpus: tmn, prior: tmn_glove, init_from: none, hidden: 768, epochs: 10, batch_size: 512, learning_rate: 0.003, l2: 0, weight_decay: 1, dropout: 0.9, prior_in_output: false, exclude_seen: false, validate_every: 0, cuts: 1}

evaluation:
  skip: [clustering, coherence, topics, words, confidence, few_labels, search, pictures]
