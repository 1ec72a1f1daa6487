"""Old import path, to be deleted."""

from labelparse.analysis.stats.sample import BoolArray, FloatArray, IntArray, Sample, shared_items

Bools = BoolArray
Floats = FloatArray
Ints = IntArray
__all__ = ["Bools", "Floats", "Ints", "Sample", "shared_items"]
