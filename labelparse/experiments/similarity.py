"""Ranking a pool by its similarity to each item, with embeddings that are computed once and kept on disk."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from labelparse._util.extras import needs_extra
from labelparse._util.files import atomic_write
from labelparse.experiments.design import digest
from labelparse.experiments.sampling import Item
from labelparse.llm.cache import default_folder
from labelparse.llm.interface import ModelError


class Similarity:
    """Cosine similarity of the `sample` to the `pool`, which is part of `table`. Vectors are loaded on first use."""

    def __init__(self, embedder: str, table: Sequence[Item], pool: Sequence[Item], sample: Sequence[Item]) -> None:
        self._embedder = embedder
        self._tables = table, sample
        self._pool = pool

    def nearest(self, item: Item, count: int, label_wise: bool) -> list[Item]:
        """The pool's `count` items that are most like `item`: in all, or of each class."""
        scores = self._pool_vectors @ self._by_text[item.text]
        groups = self._classes if label_wise else [np.arange(len(self._pool))]
        ranked = (indexes[np.argsort(-scores[indexes], kind="stable")[:count]] for indexes in groups)
        return [self._pool[index] for indexes in ranked for index in indexes.tolist()]

    @cached_property
    def _by_text(self) -> dict[str, NDArray[np.float32]]:
        """The table's vectors are stored apart from the sample's, so that they serve every study of that table."""
        found: dict[str, NDArray[np.float32]] = {}
        for items in self._tables:
            if texts := sorted({item.text for item in items} - found.keys()):
                found |= zip(texts, _vectors(self._embedder, texts), strict=True)
        return found

    @cached_property
    def _classes(self) -> list[NDArray[np.intp]]:
        labels = np.array([item.label for item in self._pool])
        return [np.flatnonzero(labels == label) for label in np.unique(labels)]

    @cached_property
    def _pool_vectors(self) -> NDArray[np.float32]:
        return np.array([self._by_text[item.text] for item in self._pool])


def _vectors(embedder: str, texts: list[str]) -> NDArray[np.float32]:
    # A model in a folder may be trained further under the same name.
    saved = sorted(file.stat().st_mtime_ns for file in Path(embedder).rglob("*")) if Path(embedder).is_dir() else []
    path = default_folder() / "embeddings" / f"{digest([embedder, saved, texts])}.npy"
    if not path.exists():
        vectors = embed(embedder, texts)
        with atomic_write(path, "wb") as file:
            np.save(file, vectors)
    stored: NDArray[np.float32] = np.load(path)
    return stored


def embed(embedder: str, texts: list[str]) -> Any:
    """A vector of length 1 for each text."""
    with needs_extra("similarity"):
        import transformers
        from sentence_transformers import SentenceTransformer
    transformers.utils.logging.disable_progress_bar()
    try:
        model = SentenceTransformer(embedder, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise ModelError(f"cannot load {embedder}: {error}") from None
    return model.encode(texts, normalize_embeddings=True, show_progress_bar=False)
