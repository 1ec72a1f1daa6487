"""Files in, replies out. `read.py` states the steps, and which sub-package does each."""

from labelparse.replies.description import Description
from labelparse.replies.read import Input, Partition, partitions, read_input
from labelparse.replies.reply import Answer, Reply
from labelparse.replies.settings import ReadSettings

__all__ = ["Answer", "Description", "Input", "Partition", "ReadSettings", "Reply", "partitions", "read_input"]
