# Which run finds what was asked for. Each collection comes twice: with its queries, and `_hidden` without.
# `_hybrid` and `_fixed` have a view, which the default lacks. `_no_view` is the default with fixed weights.
# Files under data/ are not downloaded; docs/studies.md says where to get them.
seed: 0
extra_seeds: []

corpora:
  cranfield: {source: data/cranfield, format: beir}
  cranfield_hidden: {source: data/cranfield/corpus.jsonl, id: _id, title: title}
  xquad_en: {source: data/xquad/en, format: beir}
  xquad_en_hidden: {source: data/xquad/en/corpus.jsonl, id: _id}
  xquad_de: {source: data/xquad/de, format: beir}
  xquad_de_hidden: {source: data/xquad/de/corpus.jsonl, id: _id}
  xquad_zh: {source: data/xquad/zh, format: beir}
  xquad_zh_hidden: {source: data/xquad/zh/corpus.jsonl, id: _id}
  headlines: {source: data/reuters21578/headlines.csv, query: headline, text: body}
  headlines_hidden: {source: data/reuters21578/headlines.csv, text: body}

runs:
  cranfield_bm25: {model: bm25, corpus: cranfield}
  cranfield_lsa: {model: lsa, corpus: cranfield}
  cranfield_minilm: {model: sentence_encoder, corpus: cranfield, encoder: sentence-transformers/all-MiniLM-L6-v2}
  cranfield_granite: {model: sentence_encoder, corpus: cranfield, encoder: ibm-granite/granite-embedding-small-english-r2}
  cranfield_rrf: {model: hybrid, corpus: cranfield, encoder: sentence-transformers/all-MiniLM-L6-v2, join: ranks, weights: [1, 1, 0], smoothing: 0}
  cranfield_hybrid: {model: hybrid, corpus: cranfield, view: {model: lsa, sublinear: true}}
  cranfield_hidden_bm25: {model: bm25, corpus: cranfield_hidden}
  cranfield_hidden_lsa: {model: lsa, corpus: cranfield_hidden}
  cranfield_hidden_minilm: {model: sentence_encoder, corpus: cranfield_hidden, encoder: sentence-transformers/all-MiniLM-L6-v2}
  cranfield_hidden_granite: {model: sentence_encoder, corpus: cranfield_hidden, encoder: ibm-granite/granite-embedding-small-english-r2}
  cranfield_hidden_rrf: {model: hybrid, corpus: cranfield_hidden, encoder: sentence-transformers/all-MiniLM-L6-v2, join: ranks, weights: [1, 1, 0], smoothing: 0}
  cranfield_hidden_hybrid: {model: hybrid, corpus: cranfield_hidden, view: {model: lsa, sublinear: true}}
  cranfield_fixed: {model: hybrid, corpus: cranfield, weights: [1, 3, 0.5], view: {model: lsa, sublinear: true}}
  cranfield_no_view: {model: hybrid, corpus: cranfield, weights: [1, 3, 0.5]}
  cranfield_docnade: {model: hybrid, corpus: cranfield, weights: [1, 3, 0.5], view: {model: docnade, batch_size: 64, validate_every: 0}}
  cranfield_denoising_ae: {model: hybrid, corpus: cranfield, weights: [1, 3, 0.5], view: {model: denoising_ae, batch_size: 64, validate_every: 0}}
  xquad_en_bm25: {model: bm25, corpus: xquad_en}
  xquad_en_lsa: {model: lsa, corpus: xquad_en}
  xquad_en_minilm: {model: sentence_encoder, corpus: xquad_en, encoder: sentence-transformers/all-MiniLM-L6-v2}
  xquad_en_granite: {model: sentence_encoder, corpus: xquad_en, encoder: ibm-granite/granite-embedding-small-english-r2}
  xquad_en_rrf: {model: hybrid, corpus: xquad_en, encoder: sentence-transformers/all-MiniLM-L6-v2, join: ranks, weights: [1, 1, 0], smoothing: 0}
  xquad_en_hybrid: {model: hybrid, corpus: xquad_en, view: {model: lsa, sublinear: true}}
  xquad_en_hidden_bm25: {model: bm25, corpus: xquad_en_hidden}
  xquad_en_hidden_lsa: {model: lsa, corpus: xquad_en_hidden}
  xquad_en_hidden_minilm: {model: sentence_encoder, corpus: xquad_en_hidden, encoder: sentence-transformers/all-MiniLM-L6-v2}
  xquad_en_hidden_granite: {model: sentence_encoder, corpus: xquad_en_hidden, encoder: ibm-granite/granite-embedding-small-english-r2}
  xquad_en_hidden_rrf: {model: hybrid, corpus: xquad_en_hidden, encoder: sentence-transformers/all-MiniLM-L6-v2, join: ranks, weights: [1, 1, 0], smoothing: 0}
  xquad_en_hidden_hybrid: {model: hybrid, corpus: xquad_en_hidden, view: {model: lsa, sublinear: true}}
  xquad_en_fixed: {model: hybrid, corpus: xquad_en, weights: [1, 3, 0.5], view: {model: lsa, sublinear: true}}
  xquad_en_no_view: {model: hybrid, corpus: xquad_en, weights: [1, 3, 0.5]}
  xquad_en_docnade: {model: hybrid, corpus: xquad_en, weights: [1, 3, 0.5], view: {model: docnade, batch_size: 64, validate_every: 0}}
  xquad_en_denoising_ae: {model: hybrid, corpus: xquad_en, weights: [1, 3, 0.5], view: {model: denoising_ae, batch_size: 64, validate_every: 0}}
  xquad_de_bm25: {model: bm25, corpus: xquad_de}
  xquad_de_lsa: {model: lsa, corpus: xquad_de}
  xquad_de_minilm: {model: sentence_encoder, corpus: xquad_de, encoder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2}
  xquad_de_granite: {model: sentence_encoder, corpus: xquad_de, encoder: ibm-granite/granite-embedding-97m-multilingual-r2}
  xquad_de_rrf: {model: hybrid, corpus: xquad_de, encoder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2, join: ranks, weights: [1, 1, 0], smoothing: 0}
  xquad_de_hybrid: {model: hybrid, corpus: xquad_de, view: {model: lsa, sublinear: true}}
  xquad_de_hidden_bm25: {model: bm25, corpus: xquad_de_hidden}
  xquad_de_hidden_lsa: {model: lsa, corpus: xquad_de_hidden}
  xquad_de_hidden_minilm: {model: sentence_encoder, corpus: xquad_de_hidden, encoder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2}
  xquad_de_hidden_granite: {model: sentence_encoder, corpus: xquad_de_hidden, encoder: ibm-granite/granite-embedding-97m-multilingual-r2}
  xquad_de_hidden_rrf: {model: hybrid, corpus: xquad_de_hidden, encoder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2, join: ranks, weights: [1, 1, 0], smoothing: 0}
  xquad_de_hidden_hybrid: {model: hybrid, corpus: xquad_de_hidden, view: {model: lsa, sublinear: true}}
  xquad_de_fixed: {model: hybrid, corpus: xquad_de, weights: [1, 3, 0.5], view: {model: lsa, sublinear: true}}
  xquad_de_no_view: {model: hybrid, corpus: xquad_de, weights: [1, 3, 0.5]}
  xquad_zh_bm25: {model: bm25, corpus: xquad_zh}
  xquad_zh_lsa: {model: lsa, corpus: xquad_zh}
  xquad_zh_minilm: {model: sentence_encoder, corpus: xquad_zh, encoder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2}
  xquad_zh_granite: {model: sentence_encoder, corpus: xquad_zh, encoder: ibm-granite/granite-embedding-97m-multilingual-r2}
  xquad_zh_rrf: {model: hybrid, corpus: xquad_zh, encoder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2, join: ranks, weights: [1, 1, 0], smoothing: 0}
  xquad_zh_hybrid: {model: hybrid, corpus: xquad_zh, view: {model: lsa, sublinear: true}}
  xquad_zh_hidden_bm25: {model: bm25, corpus: xquad_zh_hidden}
  xquad_zh_hidden_lsa: {model: lsa, corpus: xquad_zh_hidden}
  xquad_zh_hidden_minilm: {model: sentence_encoder, corpus: xquad_zh_hidden, encoder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2}
  xquad_zh_hidden_granite: {model: sentence_encoder, corpus: xquad_zh_hidden, encoder: ibm-granite/granite-embedding-97m-multilingual-r2}
  xquad_zh_hidden_rrf: {model: hybrid, corpus: xquad_zh_hidden, encoder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2, join: ranks, weights: [1, 1, 0], smoothing: 0}
  xquad_zh_hidden_hybrid: {model: hybrid, corpus: xquad_zh_hidden, view: {model: lsa, sublinear: true}}
  xquad_zh_fixed: {model: hybrid, corpus: xquad_zh, weights: [1, 3, 0.5], view: {model: lsa, sublinear: true}}
  xquad_zh_no_view: {model: hybrid, corpus: xquad_zh, weights: [1, 3, 0.5]}
  headlines_bm25: {model: bm25, corpus: headlines}
  headlines_lsa: {model: lsa, corpus: headlines}
  headlines_minilm: {model: sentence_encoder, corpus: headlines, encoder: sentence-transformers/all-MiniLM-L6-v2}
  headlines_granite: {model: sentence_encoder, corpus: headlines, encoder: ibm-granite/granite-embedding-small-english-r2}
  headlines_rrf: {model: hybrid, corpus: headlines, encoder: sentence-transformers/all-MiniLM-L6-v2, join: ranks, weights: [1, 1, 0], smoothing: 0}
  headlines_hybrid: {model: hybrid, corpus: headlines, view: {model: lsa, sublinear: true}}
  headlines_hidden_bm25: {model: bm25, corpus: headlines_hidden}
  headlines_hidden_lsa: {model: lsa, corpus: headlines_hidden}
  headlines_hidden_minilm: {model: sentence_encoder, corpus: headlines_hidden, encoder: sentence-transformers/all-MiniLM-L6-v2}
  headlines_hidden_granite: {model: sentence_encoder, corpus: headlines_hidden, encoder: ibm-granite/granite-embedding-small-english-r2}
  headlines_hidden_rrf: {model: hybrid, corpus: headlines_hidden, encoder: sentence-transformers/all-MiniLM-L6-v2, join: ranks, weights: [1, 1, 0], smoothing: 0}
  headlines_hidden_hybrid: {model: hybrid, corpus: headlines_hidden, view: {model: lsa, sublinear: true}}
  headlines_fixed: {model: hybrid, corpus: headlines, weights: [1, 3, 0.5], view: {model: lsa, sublinear: true}}
  headlines_no_view: {model: hybrid, corpus: headlines, weights: [1, 3, 0.5]}

cooccurrence_runs: {}

derived_runs: {}

evaluation:
  skip: [topics, coherence, words, pictures]
