"""Draws a diagram. This package is internal, and loads matplotlib.

In order: `sheet` lists the boxes and nets, `columns` puts the boxes from left to right, `order`
stacks each column, `routing` finds the coordinates, and `painting` draws.
"""
