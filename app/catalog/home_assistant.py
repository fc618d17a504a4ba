"""Home Assistant's `services.yaml`, whose fields are typed by the selector that its forms show."""

from typing import Any

_NUMBER, _INTEGER, _STRING = ({"type": kind} for kind in ("number", "integer", "string"))
_PLAIN: dict[str, dict[str, Any]] = {
    "boolean": {"type": "boolean"},
    "date": _STRING | {"format": "date"},
    "time": _STRING | {"pattern": r"^([01]\d|2[0-3]):[0-5]\d(:[0-5]\d)?$", "description": "HH:MM:SS"},
    "datetime": _STRING | {"description": "YYYY-MM-DD HH:MM:SS"},
    "color_temp": _INTEGER,
    "color_rgb": {"type": "array", "items": _INTEGER | {"minimum": 0, "maximum": 255}, "minItems": 3, "maxItems": 3},
    "duration": {"type": "object", "properties": dict.fromkeys(("days", "hours", "minutes", "seconds"), _NUMBER)},
    "location": {"type": "object", "properties": dict.fromkeys(("latitude", "longitude", "radius"), _NUMBER)},
    **{name: {} for name in ("object", "action", "condition", "trigger", "target", "media")},
}
_TARGETS = {f"{what}_id": _STRING | {"description": f"The {what} to act on."} for what in ("entity", "device", "area")}


def is_service(entry: Any) -> bool:
    fields = entry.get("fields") if isinstance(entry, dict) else None
    if isinstance(fields, dict):
        return all(field is None or (isinstance(field, dict) and "type" not in field) for field in fields.values())
    return isinstance(entry, dict) and "target" in entry and entry.keys() <= {"target", "name", "description", "fields"}


def services_in(document: dict[Any, Any]) -> dict[Any, Any]:
    """Empty, unless it is a file of services. A key that starts with a dot only holds an anchor, of any kind."""
    services = {name: entry for name, entry in document.items() if not str(name).startswith(".")}
    are_entries = all(isinstance(entry, dict | None) for entry in services.values())
    return services if are_entries and any(map(is_service, document.values())) else {}


def _selected(kind: str, settings: dict[str, Any]) -> dict[str, Any]:
    if kind == "number":
        numbers = [settings.get(key) for key in ("min", "max", "step")]
        whole = any(n is not None for n in numbers) and all(n is None or type(n) is int for n in numbers)
        unit = {"description": f"In {settings['unit_of_measurement']}."} if "unit_of_measurement" in settings else {}
        return (_INTEGER if whole else _NUMBER) | {"minimum": numbers[0], "maximum": numbers[1]} | unit
    if kind == "select" and isinstance(settings.get("options"), list) and not settings.get("custom_value"):
        return {"enum": [option.get("value") if isinstance(option, dict) else option for option in settings["options"]]}
    return {"const": settings.get("value")} if kind == "constant" else _PLAIN.get(kind, _STRING)


def _schema(field: dict[str, Any]) -> dict[str, Any]:
    selector = field.get("selector")
    kind, settings = next(iter(selector.items())) if isinstance(selector, dict) and selector else ("object", {})
    settings = settings if isinstance(settings, dict) else {}
    schema = _selected(kind, settings)
    schema = {"type": "array", "items": schema} if settings.get("multiple") else schema
    wording = " ".join(
        map(str, filter(None, [field.get("description") or field.get("name"), schema.get("description")]))
    )
    notes = {"description": wording or None} | ({"default": field["default"]} if "default" in field else {})
    return schema | notes | {"required": field.get("required") is True}


def _properties(fields: dict[str, Any]) -> dict[str, Any]:
    properties: dict[str, Any] = {}
    for name, field in fields.items():
        field = field if isinstance(field, dict) else {}
        # A section only folds fields away in the form.
        properties |= _properties(field["fields"]) if isinstance(field.get("fields"), dict) else {name: _schema(field)}
    return properties


def service_entry(name: str, service: dict[str, Any]) -> dict[str, Any]:
    """A service's own `name` is a label."""
    properties = (_TARGETS if "target" in service else {}) | _properties(service.get("fields") or {})
    description = service.get("description") or service.get("name")
    return {"name": name, "description": description, "parameters": {"type": "object", "properties": properties}}
