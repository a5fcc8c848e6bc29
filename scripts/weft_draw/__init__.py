"""Draws the plots and the report of a result folder. It computes no statistics."""
