"""Generating replies whose reading is known from how they were built.

It uses no code or word list of labelparse's parser, so that the two cannot share a mistake.
"""
