"""Writes onnx_operators.json, from the schemas of the onnx package that runs this."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import onnx

NUMBERS = {"INT", "INTS", "FLOAT", "FLOATS"}


def text_of(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode()
    return str(np.float32(value)) if isinstance(value, float) else str(value)


def describe(schemas: list[Any]) -> dict[str, Any]:
    """Each attribute has its default from each opset on. An empty one is none."""
    attributes: dict[str, Any] = {}
    for schema in schemas:
        for name in sorted({*attributes, *schema.attributes}):
            entry = attributes.setdefault(name, {"number": True, "defaults": []})
            default = []
            if own := schema.attributes.get(name):
                entry["number"] &= own.type.name in NUMBERS
                if own.default_value.type:
                    value = onnx.helper.get_attribute_value(own.default_value)
                    default = list(map(text_of, value if isinstance(value, list) else [value]))
            if default != (entry["defaults"][-1][1] if entry["defaults"] else []):
                entry["defaults"].append([schema.since_version, default])
    return {
        "inputs": max(schema.max_input for schema in schemas),
        "outputs": max(schema.max_output for schema in schemas),
        "attributes": attributes,
        "versions": [schema.since_version for schema in schemas],
    }


def main() -> None:
    by_name: dict[str, list[Any]] = {}
    for schema in sorted(onnx.defs.get_all_schemas_with_history(), key=lambda s: s.since_version):
        if not schema.domain:
            by_name.setdefault(schema.name, []).append(schema)
    lines = [f'"{name}": {json.dumps(describe(by_name[name]))}' for name in sorted(by_name)]
    Path(__file__).with_name("onnx_operators.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
