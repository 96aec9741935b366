"""Make the `queries` study's table: python -m benchmarks.headlines REUTERS.jsonl.gz OUT.csv

A story's first line is its headline, which becomes the query for the rest.
"""

import sys

import pandas as pd

SHORTEST_BODY = 20

if __name__ == "__main__":
    stories = pd.read_json(sys.argv[1], lines=True)
    parts = stories.text.str.strip().str.partition("\n")
    table = stories[["id", "split"]].assign(headline=parts[0].str.strip(), body=parts[2].str.split())
    table = table[table.body.str.len() >= SHORTEST_BODY].assign(body=lambda rows: rows.body.str.join(" "))
    # A story that ran twice would put a test answer into training.
    table.drop_duplicates("headline", keep=False).drop_duplicates("body", keep=False).to_csv(
        sys.argv[2], index=False
    )
