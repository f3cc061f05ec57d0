from .dataset import Dataset as Dataset
from .dataset import read_curves as read_curves
from .dataset import read_dataset as read_dataset
from .event_list import EventList as EventList
from .event_list import find_events as find_events
from .inspection import Inspection as Inspection
from .inspection import inspect_curves as inspect_curves
