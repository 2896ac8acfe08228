"""The four model APIs, as far as a coding agent needs them. Every reply counts the same tokens."""

import json
from dataclasses import dataclass

FRESH, CACHED, VISIBLE, REASONING = 600, 400, 40, 10
PROMPT, OUTPUT = FRESH + CACHED, VISIBLE + REASONING


@dataclass
class Say:
    text: str


@dataclass
class Shell:
    """Run a command with whichever shell tool the agent has."""

    command: str


@dataclass
class Tool:
    name: str
    arguments: dict


def _tool(step, name, key, **more):
    return step if isinstance(step, Tool) else Tool(name, {key: step.command, **more})


class Anthropic:
    def serves(self, path):
        return path.partition("?")[0].endswith("/messages")

    def offers_tools(self, body):
        return bool(body.get("tools"))

    def results(self, body):
        blocks = [b for message in body["messages"] if isinstance(message["content"], list) for b in message["content"]]
        return [json.dumps(block.get("content")) for block in blocks if block["type"] == "tool_result"]

    def reply(self, step, body, id):
        usage = {"input_tokens": FRESH, "cache_read_input_tokens": CACHED, "output_tokens": 1}
        message = {"id": f"msg_{id}", "type": "message", "role": "assistant", "model": body["model"], "content": []}
        if isinstance(step, Say):
            block, delta, stop = {"type": "text", "text": ""}, {"type": "text_delta", "text": step.text}, "end_turn"
        else:
            tool, stop = _tool(step, "Bash", "command"), "tool_use"
            block = {"type": "tool_use", "id": f"toolu_{id}", "name": tool.name, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(tool.arguments)}
        yield {"type": "message_start", "message": message | {"usage": usage}}
        yield {"type": "content_block_start", "index": 0, "content_block": block}
        yield {"type": "content_block_delta", "index": 0, "delta": delta}
        yield {"type": "content_block_stop", "index": 0}
        yield {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": OUTPUT}}
        yield {"type": "message_stop"}


class Responses:
    def serves(self, path):
        return path.endswith("/responses")

    def offers_tools(self, body):
        return "exec_command" in json.dumps(body)

    def results(self, body):
        return [json.dumps(item["output"]) for item in body["input"] if item.get("type", "").endswith("call_output")]

    def reply(self, step, body, id):
        if isinstance(step, Say):
            item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step.text}]}
        else:
            tool = _tool(step, "exec_command", "cmd", login=False, yield_time_ms=30_000)
            arguments = json.dumps(tool.arguments)
            item = {"type": "function_call", "call_id": f"call_{id}", "name": tool.name, "arguments": arguments}
        usage = {"input_tokens": PROMPT, "output_tokens": OUTPUT, "total_tokens": PROMPT + OUTPUT}
        usage |= {"input_tokens_details": {"cached_tokens": CACHED}}
        usage |= {"output_tokens_details": {"reasoning_tokens": REASONING}}
        yield {"type": "response.created", "response": {"id": f"resp_{id}"}}
        yield {"type": "response.output_item.done", "item": item | {"id": f"item_{id}"}}
        yield {"type": "response.completed", "response": {"id": f"resp_{id}", "usage": usage}}


class Chat:
    def serves(self, path):
        return path.endswith("/chat/completions")

    def offers_tools(self, body):
        return bool(body.get("tools"))

    def results(self, body):
        return [json.dumps(message["content"]) for message in body["messages"] if message["role"] == "tool"]

    def reply(self, step, body, id):
        if isinstance(step, Say):
            delta, finish = {"content": step.text}, "stop"
        else:
            tool, finish = _tool(step, "bash", "command", description="A scripted command"), "tool_calls"
            function = {"name": tool.name, "arguments": json.dumps(tool.arguments)}
            delta = {"tool_calls": [{"index": 0, "id": f"call_{id}", "type": "function", "function": function}]}
        usage = {"prompt_tokens": PROMPT, "completion_tokens": OUTPUT, "total_tokens": PROMPT + OUTPUT}
        usage |= {"prompt_tokens_details": {"cached_tokens": CACHED}}
        usage |= {"completion_tokens_details": {"reasoning_tokens": REASONING}}
        chunk = {"id": f"chat_{id}", "object": "chat.completion.chunk", "model": body["model"]}
        yield chunk | {"choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]}
        yield chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": finish}], "usage": usage}
        yield "[DONE]"


class Gemini:
    def serves(self, path):
        return ":streamGenerateContent" in path

    def offers_tools(self, body):
        return bool(body.get("tools"))

    def results(self, body):
        parts = [part for content in body["contents"] for part in content["parts"]]
        return [json.dumps(part["functionResponse"]["response"]) for part in parts if "functionResponse" in part]

    def reply(self, step, body, id):
        if isinstance(step, Say):
            part = {"text": step.text}
        else:
            tool = _tool(step, "run_shell_command", "command")
            part = {"functionCall": {"name": tool.name, "args": tool.arguments}}
        usage = {"promptTokenCount": PROMPT, "cachedContentTokenCount": CACHED, "totalTokenCount": PROMPT + OUTPUT}
        usage |= {"candidatesTokenCount": VISIBLE, "thoughtsTokenCount": REASONING}
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        yield {"candidates": [candidate], "usageMetadata": usage}


DIALECTS = {"anthropic": Anthropic(), "responses": Responses(), "chat": Chat(), "gemini": Gemini()}
