"""Calls any server that speaks OpenAI's chat API, through the openai SDK."""

from typing import Any

import httpx2
import openai
from openai.types.chat import ChatCompletion

from rolljudge_workers.judge.prompts import Prompt
from rolljudge_workers.judge.provider import Completion, envelope_fault, network_fault, status_fault

# vLLM refuses a limit that does not fit the context, so this is small, and a roomy call sets none.
_MAX_TOKENS = 2048
_STOPS: dict[str | None, Any] = {"stop": "finished", "length": "cut_short", "content_filter": "refused"}


class OpenAICompatible:
    name = "openai"

    def __init__(self, model: str, base_url: str, key: str, timeout: float) -> None:
        self.model = model
        self._key = key
        self._client = openai.OpenAI(
            # With none, the SDK would send OPENAI_API_KEY to whichever server this is.
            api_key=key or "none",
            base_url=base_url,
            timeout=httpx2.Timeout(timeout, connect=min(timeout, 10)),
            max_retries=0,
            http_client=openai.DefaultHttpxClient(limits=httpx2.Limits(), follow_redirects=False),
        )
        # The SDK imports this on first use, which hundreds of threads would otherwise race to do.
        self._completions = self._client.chat.completions

    def complete(self, prompt: Prompt, roomy: bool) -> Completion:
        try:
            return self._read(self._create(prompt, roomy))
        except openai.APIStatusError as error:
            message = str(
                error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
            )
            codes = f"{error.type} {error.code}"
            raise status_fault(error.status_code, codes, message, error.response.headers, self._key) from None
        except openai.APIConnectionError as error:
            raise network_fault(isinstance(error, openai.APITimeoutError)) from None
        except (openai.APIError, AttributeError, LookupError, TypeError, ValueError):
            # The SDK does not check a 200. A proxy's HTML page comes back as a `str`.
            raise envelope_fault() from None

    def close(self) -> None:
        self._client.close()

    def _create(self, prompt: Prompt, roomy: bool) -> ChatCompletion:
        return self._completions.create(
            model=self.model,
            max_completion_tokens=openai.omit if roomy else _MAX_TOKENS,
            messages=[{"role": "system", "content": prompt.system}, {"role": "user", "content": prompt.user}],
            response_format=(
                {
                    "type": "json_schema",
                    "json_schema": {"name": "ruling", "strict": True, "schema": prompt.schema},
                }
                if prompt.schema
                else openai.omit
            ),
        )

    def _read(self, completion: ChatCompletion) -> Completion:
        choice, usage = completion.choices[0], completion.usage
        return Completion(
            text=str(choice.message.content or ""),
            model=str(completion.model or self.model),
            stop="refused" if choice.message.refusal else _STOPS.get(choice.finish_reason, "other"),
            stop_reason=str(choice.finish_reason),
            input_tokens=int(usage.prompt_tokens or 0) if usage else 0,
            output_tokens=int(usage.completion_tokens or 0) if usage else 0,
        )
