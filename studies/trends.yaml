# Topics over time, in State of the Union addresses by five-year slice.
seed: 0
extra_seeds: []

corpora:
  state_union:
    source: {dataset: state_union}
    time: year
    time_step: 5
    draw: random # every slice needs training text, and documents of every slice are dated
    vocabulary_size: 2000

runs:
  unigram: {model: unigram, corpus: state_union}
  rsm: {model: rsm, corpus: state_union, hidden: 30, gibbs_steps: 5}
  rnn_rsm: {model: rnn_rsm, corpus: state_union}

cooccurrence_runs: {}

derived_runs: {}

rank_by: perplexity
evaluation:
  skip: [coherence, topics, words, search, pictures]
