"""A scripted model on loopback. It speaks enough of three APIs to call one tool and then answer."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count


class Model(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.ids = count()
        self.expect([])
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def expect(self, calls, prompt="", subagent_calls=()):
        """Each call is the end of a tool's name, and its arguments or what makes them.

        A request that lacks the user's `prompt` is a subagent's.
        """
        self.prompt, self.calls, self.requests = prompt, list(calls), []
        self.subagent_calls, self.subagent_requests = list(subagent_calls), []

    def next_call(self, request, tools):
        """`tools` holds pairs of a namespace and a name. A request for a title has none."""
        if not tools:
            return None
        text, calls, requests = json.dumps(request, ensure_ascii=False), self.calls, self.requests
        if self.prompt not in text:
            calls, requests = self.subagent_calls, self.subagent_requests
        requests.append(text)
        for namespace, name in tools if calls else ():
            if re.search(rf"(^|[-_]){calls[0][0]}$", name.lower()):
                arguments = calls.pop(0)[1]
                return namespace, name, arguments(text) if callable(arguments) else arguments
        return None


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.partition("?")[0]
        streams = {
            "/messages": _anthropic,
            "/responses": _openai,
            ":streamGenerateContent": _gemini,
        }
        stream = next((s for end, s in streams.items() if path.endswith(end)), None)
        self.send_response(200 if stream else 404)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in stream(self.server, request) if stream else ():
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())


def _anthropic(model, request):
    call = model.next_call(request, [(None, tool["name"]) for tool in request.get("tools", ())])
    id = next(model.ids)
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{id}", "type": "message", "role": "assistant", "content": []}
    yield {
        "type": "message_start",
        "message": message | {"model": request["model"], "usage": usage},
    }
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}
    if call:
        block = {"type": "tool_use", "id": f"toolu_{id}", "name": call[1], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[2])}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    end = {"stop_reason": "tool_use" if call else "end_turn"}
    yield {"type": "message_delta", "delta": end, "usage": usage}
    yield {"type": "message_stop"}


def _openai(model, request):
    tools = []
    for tool in request.get("tools", ()):
        inner = [(tool["name"], member["name"]) for member in tool.get("tools", ())]
        tools += inner or [(None, tool.get("name", ""))]
    text = [{"type": "output_text", "text": "Done."}]
    item = {"type": "message", "role": "assistant", "id": "msg", "content": text}
    if call := model.next_call(request, tools):
        item = {"type": "function_call", "call_id": f"call_{next(model.ids)}", "name": call[1]}
        item |= {"namespace": call[0], "arguments": json.dumps(call[2])}
    yield {"type": "response.created", "response": {"id": "response"}}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": "response"}}


def _gemini(model, request):
    groups = (tool.get("functionDeclarations", ()) for tool in request.get("tools", ()))
    call = model.next_call(request, [(None, tool["name"]) for group in groups for tool in group])
    part = {"functionCall": {"name": call[1], "args": call[2]}} if call else {"text": "Done."}
    yield {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}
