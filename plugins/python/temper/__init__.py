"""Write models and proposals for temper in Python.

A config names a function, a class or an object, as in ``python = "model.py:Line"``. temper lends this package
to the interpreter that it starts, so installing it is only for editors, type checkers, tests and `serve`.
"""

from ._api import Array, Coordinate, Data, InputError, InvalidPoint, Model, Param, Proposal, Step
from ._server import serve

__all__ = ["Array", "Coordinate", "Data", "InputError", "InvalidPoint", "Model", "Param", "Proposal", "Step", "serve"]
