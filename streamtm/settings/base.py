"""What the groups of settings are built from."""

from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, BeforeValidator, Field


class Address(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def _address(value: Any) -> Address:
    host, _, port = str(value).rpartition(":")
    if not (port.isdecimal() and int(port) < 65536):
        raise ValueError("expected HOST:PORT")
    return Address(host.strip("[]") or "127.0.0.1", int(port))


def comma_separated(value: Any) -> Any:
    return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value


HostPort = Annotated[Address, BeforeValidator(_address)]


def option(default: Any, metavar: str, description: str, **limits: Any) -> Any:
    return Field(default, title=metavar, description=description, **limits)


class Settings(BaseModel, frozen=True, allow_inf_nan=False, defer_build=True, validate_by_name=True):
    """The base of every group of settings."""
