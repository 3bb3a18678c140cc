"""The type of JSON whose shape only its owner knows, such as a result's witness."""

from typing import Any

type JsonObject = dict[str, Any]
