# Topics over time, in State of the Union addresses by five-year slice.
# Files under data/ are not downloaded; docs/studies.md says where to get them.
seed: 0
extra_seeds: []

corpora:
  state_union:
    source: data/state_union/state_union.csv.gz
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
