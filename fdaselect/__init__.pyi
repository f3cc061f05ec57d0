from .curves import Curve as Curve
from .curves import Curves as Curves
from .errors import InputError as InputError
from .notes import Note as Note
from .results import Result as Result
from . import simulate as simulate
