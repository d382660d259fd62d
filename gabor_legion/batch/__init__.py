"""Run one job over many images: find them, name their outputs, share out the work, and resume."""

from gabor_legion.batch.inputs import Selection, find_pages
from gabor_legion.batch.job import Failure, Item, Job, Output, Task
from gabor_legion.batch.resources import Resources
from gabor_legion.batch.run import Batch
from gabor_legion.batch.runner import map_pages

__all__ = [
    "Batch",
    "Failure",
    "Item",
    "Job",
    "Output",
    "Resources",
    "Selection",
    "Task",
    "find_pages",
    "map_pages",
]
