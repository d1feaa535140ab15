"""The methods that a run can use."""

from elmscreen.methods.kfs.method import Kfs
from elmscreen.methods.method import Method
from elmscreen.methods.sfs.method import Sfs

METHODS: dict[str, Method] = {"kfs": Kfs(), "sfs": Sfs()}
