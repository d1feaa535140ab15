"""A screening method, as the site, the command and a run know it. Loads without numba."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar

from elmscreen.evaluation.design import Design
from elmscreen.methods.costs import Costs
from elmscreen.methods.settings import MethodSettings

if TYPE_CHECKING:
    from elmscreen.methods.units import MethodUnits


class Method(ABC):
    """To add one, subclass this and `units.MethodUnits`, and list it in `registry.METHODS`."""

    title: ClassVar[str]
    about: ClassVar[str]
    """What to choose it for."""
    presets: ClassVar[Mapping[str, MethodSettings]] = {"default": MethodSettings()}
    design: ClassVar[Design] = Design()
    costs: ClassVar[type[Costs[Any]]] = Costs
    tables: ClassVar[Mapping[str, str]] = {}
    """Its own tables, with titles. The page lists them, unless the method has a template."""

    @property
    @abstractmethod
    def units(self) -> type[MethodUnits[Any, Any]]:
        """Imported when asked for, since the site can do without numba."""

    def outlasts(self, key: str, setting: str, value: Any) -> bool:
        """Whether a finished unit would come out the same with ``setting`` changed to ``value``."""
        return False
