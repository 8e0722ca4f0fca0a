"""A dataclass for the hooks, which cannot afford to import `dataclasses`."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, ClassVar, Self, dataclass_transform
else:

    def dataclass_transform():
        return lambda cls: cls


@dataclass_transform()
class Value:
    """Each annotated name of a subclass is a field, and what is assigned to it is its default."""

    __match_args__: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls) -> None:
        cls.__match_args__ += tuple(cls.__annotations__)  # type: ignore[misc]

    def __init__(self, *values: Any, **named: Any) -> None:
        if values:  # This runs thousands of times, and a keyword would slow `zip`.
            self.__dict__.update(zip(self.__match_args__, values))  # noqa: B905
        if named:
            self.__dict__.update(named)

    @classmethod
    def of_fields(cls, fields: dict[str, Any]) -> Self:
        """Raises `AttributeError` if one is missing that has no default."""
        (value := cls(**fields)).as_tuple()
        return value

    def as_tuple(self) -> tuple[Any, ...]:
        return tuple(map(self.__getattribute__, self.__match_args__))

    def fields(self) -> dict[str, Any]:
        return dict(zip(self.__match_args__, self.as_tuple()))  # noqa: B905

    def replace(self, **changes: Any) -> Self:
        copy = object.__new__(type(self))
        copy.__dict__ = self.__dict__ | changes
        return copy

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self.as_tuple() == other.as_tuple()

    def __hash__(self) -> int:
        return hash(self.as_tuple())

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in self.fields().items())
        return f"{type(self).__name__}({fields})"
