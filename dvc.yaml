# The one graph: `dvc repro`, `reprlab repro` and `reprlab run` all execute it. Edit params.yaml, not this file.
#
# `plan` checks params.yaml and writes one small file per stage, holding that stage's settings and a hash
# of its code. Every other stage depends on its own file alone, so an edit reruns only what it touches.
vars:
  - workspace_format: 4 # `reprlab upgrade` reads this

params:
  - params.yaml

stages:
  plan:
    cmd: reprlab stage plan
    always_changed: true
    outs:
      - artifacts/plans
      - artifacts/lineage/none.json # what `prior: none` and `init_from: none` point at

  download:
    foreach: ${corpora}
    do:
      cmd: reprlab stage download ${key}
      deps:
        - artifacts/plans/download/${key}.json
      outs:
        - artifacts/raw/${key}

  tokenize:
    foreach: ${corpora}
    do:
      cmd: reprlab stage tokenize ${key}
      deps:
        - artifacts/plans/tokenize/${key}.json
        - artifacts/raw/${key}
      outs:
        - artifacts/corpora/${key}
        - artifacts/recipes/${key}.json

  # Baselines, word2vec, pre-training and DocNADE: all that learns from a corpus alone.
  train:
    foreach: ${runs}
    do:
      cmd: reprlab stage train ${key}
      deps:
        - artifacts/plans/train/${key}.json
        - artifacts/corpora/${item.corpus}
      outs: &model
        - artifacts/trained/${key}
        - artifacts/lineage/${key}.json

  cooccur:
    foreach: ${cooccurrence_runs}
    do:
      cmd: reprlab stage cooccur ${key}
      deps:
        - artifacts/plans/cooccur/${key}.json
        - artifacts/corpora/${item.corpus}
      outs:
        - artifacts/cooccurrence/${key}.npz

  train_cooccurrence:
    foreach: ${cooccurrence_runs}
    do:
      cmd: reprlab stage train ${key}
      deps:
        - artifacts/plans/train/${key}.json
        - artifacts/corpora/${item.corpus}
        - artifacts/cooccurrence/${key}.npz
      outs: *model

  # Fine-tuning, and models with a prior. A lineage file holds the hash of its model.
  train_derived:
    foreach: ${derived_runs}
    do:
      cmd: reprlab stage train ${key}
      deps:
        - artifacts/plans/train/${key}.json
        - artifacts/corpora/${item.corpus}
        - artifacts/lineage/${item.prior}.json
        - artifacts/lineage/${item.init_from}.json
      outs: *model

  # The model that people use: what was trained, with the topics that are read off it.
  topics:
    foreach: ${runs}
    do: &topics
      cmd: reprlab stage topics ${key}
      deps:
        - artifacts/plans/topics.json
        - artifacts/lineage/${key}.json
      outs:
        - artifacts/models/${key}
  topics_cooccurrence: {foreach: "${cooccurrence_runs}", do: *topics}
  topics_derived: {foreach: "${derived_runs}", do: *topics}

  evaluate:
    foreach: ${runs}
    do: &evaluate
      cmd: reprlab stage evaluate ${key}
      deps:
        - artifacts/plans/evaluate.json
        - artifacts/corpora/${item.corpus}
        - artifacts/models/${key}
        - artifacts/lineage/${key}.json
      outs:
        - results/${key}/details
      metrics:
        - results/${key}/metrics.json
      plots:
        - results/${key}/retrieval.json: {x: fraction, y: precision, title: "${key}: retrieval on test"}
        - results/${key}/learning.json: {x: step, y: loss, title: "${key}: loss by epoch"}
  evaluate_cooccurrence: {foreach: "${cooccurrence_runs}", do: *evaluate}
  evaluate_derived: {foreach: "${derived_runs}", do: *evaluate}

  # The same again under each of `extra_seeds`. A run's lineage holds the hashes of its corpus and parents.
  train_seed:
    matrix: {run: "${runs}", seed: "${extra_seeds}"}
    <<: &train_seed
      cmd: reprlab stage train ${item.run}.seed${item.seed}
      deps:
        - artifacts/plans/train/${item.run}.seed${item.seed}.json
        - artifacts/lineage/${item.run}.json
      outs:
        - artifacts/trained/${item.run}.seed${item.seed}
        - artifacts/lineage/${item.run}.seed${item.seed}.json
  train_cooccurrence_seed: {matrix: {run: "${cooccurrence_runs}", seed: "${extra_seeds}"}, <<: *train_seed}
  train_derived_seed: {matrix: {run: "${derived_runs}", seed: "${extra_seeds}"}, <<: *train_seed}

  topics_seed:
    matrix: {run: "${runs}", seed: "${extra_seeds}"}
    <<: &topics_seed
      cmd: reprlab stage topics ${item.run}.seed${item.seed}
      deps:
        - artifacts/plans/topics.json
        - artifacts/lineage/${item.run}.seed${item.seed}.json
      outs:
        - artifacts/models/${item.run}.seed${item.seed}
  topics_cooccurrence_seed: {matrix: {run: "${cooccurrence_runs}", seed: "${extra_seeds}"}, <<: *topics_seed}
  topics_derived_seed: {matrix: {run: "${derived_runs}", seed: "${extra_seeds}"}, <<: *topics_seed}

  evaluate_seed:
    matrix: {run: "${runs}", seed: "${extra_seeds}"}
    <<: &evaluate_seed
      cmd: reprlab stage evaluate ${item.run}.seed${item.seed}
      deps:
        - artifacts/plans/evaluate.json
        - artifacts/models/${item.run}.seed${item.seed}
        - artifacts/lineage/${item.run}.seed${item.seed}.json
      outs:
        - results/${item.run}.seed${item.seed}
  evaluate_cooccurrence_seed: {matrix: {run: "${cooccurrence_runs}", seed: "${extra_seeds}"}, <<: *evaluate_seed}
  evaluate_derived_seed: {matrix: {run: "${derived_runs}", seed: "${extra_seeds}"}, <<: *evaluate_seed}

  report:
    cmd: reprlab stage report
    deps:
      - artifacts/plans
      - results
    outs:
      - reports/leaderboard.csv
      - reports/standings.json
      - reports/tables
    metrics:
      - reports/headline.json

  # The routers that `predict`, exports and MLflow use: of the advised runs, and of those in `routers`.
  route:
    cmd: reprlab stage route
    deps:
      - artifacts/plans/route.json
      - reports/standings.json
    outs:
      - artifacts/routers

  # Always runs, because results also come from DVC's cache. It logs only what MLflow lacks. It also writes
  # reports/index.html, which shows timings and so is not hashed.
  publish:
    cmd: reprlab stage publish
    always_changed: true
    deps:
      - artifacts/routers
      - reports/leaderboard.csv
