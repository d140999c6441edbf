#!/usr/bin/python3
"""Usage: check_answers.py FOLDER. Holds what the tests got from weir to docs/schemas.

Each file is a command line and then its output, as keep_answer in cli.sh writes them. The published
schemas allow keys and values that later releases may add. Here those fail, so no schema goes stale.
"""

import json
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator, ValidationError

Schema = dict[str, Any]
SKIPPED = 77


@cache
def read_schema(file: str) -> Schema:
    schema = json.loads(Path("docs/schemas", file).read_text())
    Draft202012Validator.check_schema(schema)
    return schema


def strict(schema: Schema, file: str) -> Schema:
    """The same schema with no references, and with no room for other keys or values."""
    if "$ref" in schema:
        name, _, definition = schema["$ref"].partition("#/$defs/")
        target = read_schema(name or file)
        return strict(target["$defs"][definition] if definition else target, name or file)
    if "anyOf" in schema:
        return {"anyOf": [strict(form, file) for form in schema["anyOf"]]}
    result = {key: schema[key] for key in schema.keys() - {"$schema", "$defs", "allOf"}}
    if "examples" in schema:
        result["enum"] = [*schema["examples"], None]
    if "items" in schema:
        result["items"] = strict(schema["items"], file)
    if schema["type"] == "object":
        properties = {key: strict(each, file) for key, each in schema.get("properties", {}).items()}
        required = list(schema.get("required", []))
        for part in (strict(each, file) for each in schema.get("allOf", [])):
            properties |= part["properties"]
            required += part["required"]
        result |= {"properties": properties, "required": required}
        result.setdefault("additionalProperties", False)
    return result


@cache
def validator(name: str) -> Draft202012Validator:
    return Draft202012Validator(strict({"$ref": f"{name}.schema.json"}, ""))


def schema_name(words: list[str], answer: Any) -> str:
    if words[0] == "model":
        return f"model-{words[1]}"
    if words[0] == "explain" and "--follow" in words:
        return "explain-follow"
    if words[0] == "explain" and "racks" in answer:
        return "explain-cluster"
    return "explain-many" if words[0] == "explain" and "applications" in answer else words[0]


def describe(error: ValidationError) -> list[str]:
    """Of several forms, tells what is wrong with the one that comes closest."""
    forms: dict[int, list[str]] = {}
    for cause in error.context:
        forms.setdefault(cause.relative_schema_path[0], []).extend(describe(cause))
    return min(forms.values(), key=len, default=[f"{error.json_path}: {error.message[:200]}"])


def faults(command: str, lines: list[str]) -> Iterator[str]:
    for answer in map(json.loads, lines):
        for error in validator(schema_name(command.split(), answer)).iter_errors(answer):
            yield from describe(error)


def main() -> None:
    files = sorted(Path(sys.argv[1]).iterdir())
    failed = 0
    for file in files:
        command, *lines = file.read_text().removesuffix("\n").split("\n")
        if fault := next(faults(command, lines), None):
            print(f"{file.name}: weir {command}: {fault}")
            failed += 1
    print(f"{failed} of {len(files)} outputs differ from their schemas")
    sys.exit(1 if failed else 0 if files else SKIPPED)


main()
