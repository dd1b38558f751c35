"""Calls Claude through the anthropic SDK."""

from typing import Any

import anthropic
import httpx2

from rolljudge_workers.judge.prompts import Prompt
from rolljudge_workers.judge.provider import Completion, envelope_fault, network_fault, status_fault

DEFAULT_MODEL = "claude-haiku-5-5"
# Thinking counts against these.
_MAX_TOKENS, _ROOMY_TOKENS = 4096, 16_000
_STOPS: dict[str | None, Any] = {
    "end_turn": "finished",
    "max_tokens": "cut_short",
    "refusal": "refused",
    "model_context_window_exceeded": "too_long",
}


class Claude:
    name = "anthropic"

    def __init__(self, model: str | None, base_url: str | None, key: str, timeout: float) -> None:
        self.model = model or DEFAULT_MODEL
        self._key = key
        self._client = anthropic.Anthropic(
            api_key=key,
            base_url=base_url,
            timeout=httpx2.Timeout(timeout, connect=min(timeout, 10)),
            max_retries=0,
            # A redirect would carry the key to another host.
            http_client=anthropic.DefaultHttpxClient(limits=httpx2.Limits(), follow_redirects=False),
        )
        # The SDK imports this on first use, which hundreds of threads would otherwise race to do.
        self._messages = self._client.messages

    def complete(self, prompt: Prompt, roomy: bool) -> Completion:
        try:
            return self._read(self._create(prompt, roomy))
        except anthropic.APIStatusError as error:
            codes, message = f"{error.type} {error.error_code}", str(error.api_message or error.message)
            raise status_fault(error.status_code, codes, message, error.response.headers, self._key) from None
        except anthropic.APIConnectionError as error:
            raise network_fault(isinstance(error, anthropic.APITimeoutError)) from None
        except (anthropic.APIError, AttributeError, TypeError, ValueError):
            # The SDK does not check a 200. A proxy's HTML page comes back as a `str`.
            raise envelope_fault() from None

    def close(self) -> None:
        self._client.close()

    def _create(self, prompt: Prompt, roomy: bool) -> anthropic.types.Message:
        return self._messages.create(
            model=self.model,
            max_tokens=_ROOMY_TOKENS if roomy else _MAX_TOKENS,
            system=prompt.system,
            messages=[{"role": "user", "content": prompt.user}],
            output_config=(
                {"format": {"type": "json_schema", "schema": prompt.schema}}
                if prompt.schema
                else anthropic.omit
            ),
        )

    def _read(self, message: anthropic.types.Message) -> Completion:
        return Completion(
            text="".join(block.text for block in message.content if block.type == "text"),
            model=str(message.model or self.model),
            stop=_STOPS.get(message.stop_reason, "other"),
            stop_reason=str(message.stop_reason),
            input_tokens=int(message.usage.input_tokens) if message.usage else 0,
            output_tokens=int(message.usage.output_tokens) if message.usage else 0,
        )
