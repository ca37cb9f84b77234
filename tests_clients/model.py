"""A model that follows a script, in the wire formats of Anthropic, OpenAI and Google."""

import json
from http.server import BaseHTTPRequestHandler, HTTPServer
from socketserver import ThreadingMixIn

ADDRESS = ("127.0.0.1", 8642)
URL = "http://{}:{}".format(*ADDRESS)


def say(text):
    return {"text": text}


def call(tool, arguments):
    return {"tool": tool, "arguments": arguments}


def anthropic_events(step, id):
    if "tool" in step:
        opening = {"type": "tool_use", "id": f"toolu_{id}", "name": step["tool"], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step["arguments"])}
    else:
        opening = {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": step["text"]}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"type": "message", "id": f"msg_{id}", "role": "assistant", "model": "scripted", "content": []}
    ending = {"stop_reason": "tool_use" if "tool" in step else "end_turn"}
    yield {"type": "message_start", "message": message | {"usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": opening}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": ending, "usage": usage}
    yield {"type": "message_stop"}


def openai_events(step, id):
    if "tool" in step:
        item = {"type": "custom_tool_call", "call_id": id, "name": step["tool"], "input": step["arguments"]}
    else:
        content = [{"type": "output_text", "text": step["text"]}]
        item = {"type": "message", "id": f"msg_{id}", "role": "assistant", "content": content}
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    yield {"type": "response.created", "response": {"id": id}}
    yield {"type": "response.output_item.done", "output_index": 0, "item": item}
    yield {"type": "response.completed", "response": {"id": id, "usage": usage}}


def google_events(step, id):
    part = {"functionCall": {"name": step["tool"], "args": step["arguments"]}} if "tool" in step else step
    yield {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2},
    }


ENDPOINTS = {
    "/messages": anthropic_events,
    "/responses": openai_events,
    ":streamGenerateContent": google_events,
}


def offers_tools(request):
    """Requests for a title or a summary offer none, and are no part of the conversation."""
    items = request.get("input", [])
    return bool(request.get("tools")) or any(item.get("type") == "additional_tools" for item in items)


class Model(ThreadingMixIn, HTTPServer):
    daemon_threads = True

    def __init__(self, steps):
        super().__init__(ADDRESS, Handler)
        self.steps = iter(steps)
        self.requests = []

    def answer(self, request):
        if not offers_tools(request):
            return say("Untitled")
        self.requests.append(request)
        return next(self.steps, say("The script has ended."))


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        path = self.path.partition("?")[0]
        events = next((events for end, events in ENDPOINTS.items() if path.endswith(end)), None)
        if not events:
            self.send_error(404)
            return
        step = self.server.answer(json.loads(body))
        self.stream(events(step, f"step{len(self.server.requests)}"))

    def stream(self, events):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in events:
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
