# Do two directions, a word prior or a second layer improve DocNADE on short texts? Each run changes one thing.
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

runs:
  newsgroups_glove: {model: pretrained, corpus: newsgroups, source: {dataset: glove}}
  newsgroups_docnade: {model: docnade, corpus: newsgroups, cuts: 1, min_steps: 500, validate_every: 10}
  newsgroups_idocnade: {model: idocnade, corpus: newsgroups, cuts: 1, min_steps: 500, validate_every: 10}
  newsgroups_deepdne: {model: deepdne, corpus: newsgroups, cuts: 1, min_steps: 500, validate_every: 10}
  tmntitle_glove: {model: pretrained, corpus: tmntitle, source: {dataset: glove}}
  tmntitle_docnade: {model: docnade, corpus: tmntitle, cuts: 1, min_steps: 500, validate_every: 10}
  tmntitle_idocnade: {model: idocnade, corpus: tmntitle, cuts: 1, min_steps: 500, validate_every: 10}
  tmntitle_deepdne: {model: deepdne, corpus: tmntitle, cuts: 1, min_steps: 500, validate_every: 10}

cooccurrence_runs: {}

derived_runs:
  newsgroups_docnadee: {model: docnadee, corpus: newsgroups, prior: newsgroups_glove, init_from: none, cuts: 1, min_steps: 500, validate_every: 10}
  tmntitle_docnadee: {model: docnadee, corpus: tmntitle, prior: tmntitle_glove, init_from: none, cuts: 1, min_steps: 500, validate_every: 10}

evaluation:
  skip: [classification, clustering, coherence, topics, words, confidence, few_labels, search, pictures]
