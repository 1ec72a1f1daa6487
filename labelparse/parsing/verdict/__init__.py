"""The `verdict` layer, which reads the label that a reply commits to.

1. `regions` and `structured` find the answer by code, and settle a reply whose one answer slot holds a label.
2. `candidates` finds every mention of a label.
3. `features` encodes the words around each, and `ensemble` scores them with one `network` or several.
4. `choice` turns the scores into a label or a reason for none, with a confidence.

`reader` takes a reply through these steps.
"""
