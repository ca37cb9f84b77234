"""Describes the API. Results are named tuples sent as objects, which pydantic would describe as arrays."""

from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from lorebook import __version__
from lorebook.web import api, inputs

Schema = dict[str, Any]
_SCALARS = {str: "string", int: "integer", float: "number", bool: "boolean", NoneType: "null"}
_ERROR = {
    "type": "object",
    "properties": {"error": {"type": "string"}, "reasons": {"type": "array", "items": {"type": "string"}}},
    "required": ["error"],
}


@cache
def document() -> Schema:
    named: Schema = {"Error": _ERROR}
    cells = {"type": "object", "properties": {"cells": _schema(list[str], named)}}
    listing = {"operationId": "list_cells", "responses": {"200": _content("The cells' names.", cells)}}
    paths: Schema = {"/cells": {"get": listing}}
    for each in api.OPERATIONS:
        path = "/cells/{id}" + each.path.replace(":path", "").replace("{id}", "{entry}")
        paths.setdefault(path, {})[each.method.lower()] = _operation(each, path, named)
    return {
        "openapi": "3.1.0",
        "info": {"title": "Lorebook", "version": __version__},
        "security": [{"token": []}],
        "paths": paths,
        "components": {"schemas": named, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }


def _operation(operation: api.Operation, path: str, named: Schema) -> Schema:
    takes, gives = operation.takes.model_json_schema(), get_type_hints(operation.run)["return"]
    parameters = [
        {"name": name, "in": "path", "required": True, "description": text, "schema": {"type": "string"}}
        for name, text in (("id", "The cell, such as `default`."), ("entry", "The entry's id."))
        if f"{{{name}}}" in path
    ]
    made: Schema = {
        "operationId": operation.run.__name__,
        "summary": operation.run.__doc__,
        "parameters": parameters,
    }
    if operation.method == "GET":
        parameters += [
            {"name": name, "in": "query", "required": name in takes.get("required", ()), "schema": schema}
            for name, schema in takes["properties"].items()
        ]
    elif operation.takes is not inputs.Nothing:
        made["requestBody"] = _content("", takes) | {"required": "required" in takes}
    made["responses"] = {
        str(operation.status): _content("Done.", _schema(gives, named)),
        "4XX": _content(
            "Nothing was changed, and `error` names the cause.", {"$ref": "#/components/schemas/Error"}
        ),
    }
    return made


def _content(description: str, schema: Schema) -> Schema:
    return {"description": description, "content": {"application/json": {"schema": schema}}}


def _schema(hint: Any, named: Schema) -> Schema:
    origin, arguments = get_origin(hint), get_args(hint)
    if hint in _SCALARS:
        return {"type": _SCALARS[hint]}
    if origin is Literal:
        return {"enum": list(arguments)}
    if origin in (Union, UnionType):
        return {"anyOf": [_schema(each, named) for each in arguments]}
    if origin in (list, tuple):
        return {"type": "array", "items": _schema(arguments[0], named)}
    if origin is dict:
        return {"type": "object", "additionalProperties": _schema(arguments[1], named)}
    if not hasattr(hint, "_fields"):
        return {}
    properties = {name: _schema(each, named) for name, each in get_type_hints(hint).items()}
    named[hint.__name__] = {"type": "object", "properties": properties, "required": list(properties)}
    return {"$ref": f"#/components/schemas/{hint.__name__}"}
