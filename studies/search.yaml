# Which run finds what was asked for? `_rrf` is the usual hybrid: rank fusion of BM25 and MiniLM.
seed: 0
extra_seeds: []

corpora:
  cranfield: {source: {dataset: cranfield}, format: beir}
  xquad_en: {source: {dataset: xquad_en}, format: beir}
  xquad_de: {source: {dataset: xquad_de}, format: beir}
  xquad_zh: {source: {dataset: xquad_zh}, format: beir}

runs:
  cranfield_bm25: {model: bm25, corpus: cranfield}
  cranfield_minilm: {model: sentence_encoder, corpus: cranfield, encoder: sentence-transformers/all-MiniLM-L6-v2}
  cranfield_granite: {model: sentence_encoder, corpus: cranfield, encoder: ibm-granite/granite-embedding-small-english-r2}
  cranfield_rrf: {model: hybrid, corpus: cranfield, encoder: sentence-transformers/all-MiniLM-L6-v2, join: ranks, weights: [1, 1, 0], smoothing: 0}
  cranfield_hybrid: {model: hybrid, corpus: cranfield}
  cranfield_fixed: {model: hybrid, corpus: cranfield, weights: [1, 3, 0.5]}
  cranfield_lsa_view: {model: hybrid, corpus: cranfield, weights: [1, 3, 0.5], view: {model: lsa, sublinear: true}}
  xquad_en_bm25: {model: bm25, corpus: xquad_en}
  xquad_en_minilm: {model: sentence_encoder, corpus: xquad_en, encoder: sentence-transformers/all-MiniLM-L6-v2}
  xquad_en_granite: {model: sentence_encoder, corpus: xquad_en, encoder: ibm-granite/granite-embedding-small-english-r2}
  xquad_en_rrf: {model: hybrid, corpus: xquad_en, encoder: sentence-transformers/all-MiniLM-L6-v2, join: ranks, weights: [1, 1, 0], smoothing: 0}
  xquad_en_hybrid: {model: hybrid, corpus: xquad_en}
  xquad_en_fixed: {model: hybrid, corpus: xquad_en, weights: [1, 3, 0.5]}
  xquad_en_lsa_view: {model: hybrid, corpus: xquad_en, weights: [1, 3, 0.5], view: {model: lsa, sublinear: true}}
  xquad_de_bm25: {model: bm25, corpus: xquad_de}
  xquad_de_minilm: {model: sentence_encoder, corpus: xquad_de, encoder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2}
  xquad_de_granite: {model: sentence_encoder, corpus: xquad_de, encoder: ibm-granite/granite-embedding-97m-multilingual-r2}
  xquad_de_rrf: {model: hybrid, corpus: xquad_de, encoder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2, join: ranks, weights: [1, 1, 0], smoothing: 0}
  xquad_de_hybrid: {model: hybrid, corpus: xquad_de}
  xquad_de_fixed: {model: hybrid, corpus: xquad_de, weights: [1, 3, 0.5]}
  xquad_de_lsa_view: {model: hybrid, corpus: xquad_de, weights: [1, 3, 0.5], view: {model: lsa, sublinear: true}}
  xquad_zh_bm25: {model: bm25, corpus: xquad_zh}
  xquad_zh_minilm: {model: sentence_encoder, corpus: xquad_zh, encoder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2}
  xquad_zh_granite: {model: sentence_encoder, corpus: xquad_zh, encoder: ibm-granite/granite-embedding-97m-multilingual-r2}
  xquad_zh_rrf: {model: hybrid, corpus: xquad_zh, encoder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2, join: ranks, weights: [1, 1, 0], smoothing: 0}
  xquad_zh_hybrid: {model: hybrid, corpus: xquad_zh}
  xquad_zh_fixed: {model: hybrid, corpus: xquad_zh, weights: [1, 3, 0.5]}
  xquad_zh_lsa_view: {model: hybrid, corpus: xquad_zh, weights: [1, 3, 0.5], view: {model: lsa, sublinear: true}}

cooccurrence_runs: {}

derived_runs: {}

evaluation:
  skip: [likelihood, retrieval, clustering, coherence, topics, words, pictures]
