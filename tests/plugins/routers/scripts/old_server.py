"""An MCP server of the 2025 protocol, with no SDK, so that it starts fast and can misbehave."""

import json
import os
import sys

import moods

HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {"tools": {}},
    "serverInfo": {"name": "old", "version": "1"},
}
TOOL = {"name": "search", "inputSchema": {"type": "object", "required": ["query"]}}


def result_of(method, params):
    if method == "initialize":
        return HELLO
    if method == "tools/list":
        return {"tools": [TOOL]} if "cursor" in params else {"tools": [], "nextCursor": ""}
    query = params["arguments"]["query"]
    while query == "endless":
        print("x" * 1000, end="")
    if query == "half":
        return {"content": [], "structuredContent": {"result": ["ok.py"]}, "x": ["\ud83d", 1e999]}
    if query == "torn":
        print('{"jsonrpc": "2.0", "result": {"conte', flush=True)
        sys.stdin.read()
    if query == "malformed":
        return {"content": os.environ.get("GIVEN", 3)}
    return {"content": [{"type": "text", "text": json.dumps(moods.answer(query))}]}


print("a banner, where it does not belong")
for line in sys.stdin:
    if "id" in (message := json.loads(line)):
        if message["method"] == "server/discover" and "strict" in sys.argv:
            sys.exit("unknown method")
        try:
            reply = {"result": result_of(message["method"], message.get("params") or {})}
        except Exception as error:
            reply = {"error": {"code": -32601, "message": repr(error)}}
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"]} | reply), flush=True)
