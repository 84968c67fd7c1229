"""A plugin: deskq worker --plugin examples/weather.py"""

from typing import Literal

import deskq

CELSIUS = {"Lisbon": 17, "Oslo": -4}  # stands in for a call to a weather service


@deskq.tool(timeout_seconds=10)
def get_weather(city: str, unit: Literal["celsius", "fahrenheit"] = "celsius") -> dict[str, float]:
    """Look up the temperature in a city."""
    if city not in CELSIUS:
        raise LookupError(f"there is no station in {city}")
    return {unit: CELSIUS[city] if unit == "celsius" else CELSIUS[city] * 1.8 + 32}
