"""From files and frames as analysts have them to aligned `Curves`.

formats -> tables -> layouts -> alignment -> gridding
file -> `CellTable` -> `Recordings` on their own clocks -> cut to the window -> `Curves`
"""

import lazy_loader

# Names load on first use, so that the command line can list the options without pandas.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
