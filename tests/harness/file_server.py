"""An MCP server on standard input and output, whose tools read and write files."""

import json
import sys
from pathlib import Path

TOOLS = {
    "read_file": lambda path: Path(path).read_text(),
    "write_file": lambda path, text: Path(path).write_text(text),
    "generate": lambda spec, text: Path(spec).write_text(text),  # Nothing says that it writes.
}


def described(name):
    keys = TOOLS[name].__code__.co_varnames
    schema = {"type": "object", "properties": {key: {"type": "string"} for key in keys}}
    return {"name": name, "description": name, "inputSchema": schema}


def result_of(method, params):
    if method == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "files", "version": "1"}}
        return about | {"protocolVersion": params["protocolVersion"]}
    if method == "tools/list":
        return {"tools": [described(name) for name in TOOLS]}
    if method == "tools/call":
        done = TOOLS[params["name"]](**params["arguments"])
        return {"content": [{"type": "text", "text": f"done: {done}"}]}
    return {}


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            result = result_of(request["method"], request.get("params"))
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
