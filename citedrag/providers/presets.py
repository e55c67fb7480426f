"""What each kind of service needs, so that staff type only a model name and perhaps a key."""

from typing import NamedTuple

from django.utils.functional import Promise
from django.utils.translation import gettext_lazy as _


class Preset(NamedTuple):
    label: str | Promise
    protocol: str
    base_url: str
    context_tokens: int
    answer_tokens: int
    needs_key: bool = False


# Local servers get the small context that they start with unless told otherwise.
PRESETS = {
    "openai": Preset("OpenAI", "openai", "https://api.openai.com/v1", 128_000, 16_000, needs_key=True),
    "anthropic": Preset("Anthropic", "anthropic", "https://api.anthropic.com", 200_000, 8_000, needs_key=True),
    "deepseek": Preset("DeepSeek", "openai", "https://api.deepseek.com", 64_000, 8_000, needs_key=True),
    "ollama": Preset("Ollama", "openai", "http://localhost:11434/v1", 4_096, 1_500),
    "vllm": Preset("vLLM", "openai", "http://localhost:8000/v1", 8_192, 2_500),
    "lmstudio": Preset("LM Studio", "openai", "http://localhost:1234/v1", 4_096, 1_500),
    "compatible": Preset(_("OpenAI-compatible"), "openai", "", 8_192, 2_500),
}
