"""Times LanceDB's hybrid search on what `scale` exported. It runs in the peers' environment: FOLDER LIMIT."""

import json
import sys
import time
from pathlib import Path

import lancedb
import numpy as np
import pyarrow

folder, limit = Path(sys.argv[1]), int(sys.argv[2])
vectors = np.load(folder / "vectors.npy")
column = pyarrow.FixedSizeListArray.from_arrays(vectors.reshape(-1), vectors.shape[1])
rows = pyarrow.table({"text": json.loads((folder / "texts.json").read_bytes()), "vector": column})
table = lancedb.connect(folder / "lancedb").create_table("passages", rows)
table.create_fts_index("text")
table.create_index(metric="cosine", index_type="IVF_HNSW_SQ")

questions = json.loads((folder / "questions.json").read_bytes())
for _round in range(2):  # the first warms its caches, as ours are warmed
    seconds = []
    for text, vector in questions:
        start = time.perf_counter()
        found = table.search(query_type="hybrid").vector(vector).text(text).select(["text"]).limit(limit).to_arrow()
        seconds.append(time.perf_counter() - start)
        assert len(found) == limit
print(json.dumps(seconds))
