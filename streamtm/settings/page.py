"""The live page."""

from typing import Annotated

from pydantic import BeforeValidator

from streamtm.settings.base import Address, HostPort, Settings, comma_separated, option
from streamtm.settings.cluster import ClusterSettings, NameSettings

USUAL_ADDRESS = Address("127.0.0.1", 8765)  # unless it was asked for, a free port stands in when this one is taken


class PageSettings(Settings, frozen=True):
    page: HostPort | None = option(None, "HOST:PORT", f"Serve the live page here, for example on {USUAL_ADDRESS}.")
    page_hosts: Annotated[list[str], BeforeValidator(comma_separated)] = option(
        [], "A,B", "Host names that the page answers to, besides localhost and IP addresses."
    )


class WatchSettings(PageSettings, NameSettings, ClusterSettings, frozen=True):
    page: HostPort = option(USUAL_ADDRESS, "HOST:PORT", "Serve the live page here.")
