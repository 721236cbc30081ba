"""What goes into and comes out of a collection: the same objects in Python, JSON and HTTP.

Coordinates are pixels of the upright, full-size image, with x to the right and y down.
"""

from sightword.schema.base import *
from sightword.schema.groups import *
from sightword.schema.jobs import *
from sightword.schema.pictures import *
from sightword.schema.search import *
