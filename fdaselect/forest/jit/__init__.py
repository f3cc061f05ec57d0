"""What kernels are written with: numba, and three types that it lacks.

- A struct (`structs`) is one pointer to all of a kernel's arrays.
- A buffer (`buffers`) is such an array, as a kernel sees it.
- A vector (`vectors`) is a few numbers in registers.

numba's own arrays and tuples are passed by value, seven numbers for each array. With a forest's
seventy arrays, that takes most of the time of compiling.
"""

from .compiling import entry, inlined, inner
from .structs import Struct

__all__ = ["Struct", "entry", "inlined", "inner"]
