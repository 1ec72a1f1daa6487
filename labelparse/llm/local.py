"""Chat, base and encoder-decoder models, run here by transformers."""

import hashlib
import logging
import re
from collections import defaultdict
from collections.abc import Generator, Sequence
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from jinja2 import TemplateError

from labelparse._util.extras import needs_extra
from labelparse.llm.decoding import Decoder, Generation, Tokens
from labelparse.llm.interface import LOCAL, Completion, ModelError, ModelSpec, Request, check_fit, find_regions

with needs_extra("local"):
    import torch
    import transformers
    from transformers.utils.hub import cached_file

TEMPLATE_DATE = datetime(2026, 1, 1)
"""The date that a chat template gets for today, so that a prompt is the same on every day."""
# The call is replaced in the template's text, since transformers lets no function through as a variable.
_TODAY = re.compile(r"""strftime_now\(\s*("[^"]*"|'[^']*')\s*\)""")
_LAST_TAG = re.compile(r"[<\[◁][^\s<\[◁]+\s*\Z")
# Replaces a message's text while a chat template is applied. These characters are for private use.
_SLOT = re.compile("\ue000(\\d)\ue001")
_MODEL_FILES = {".safetensors", ".bin", ".json", ".jinja"}

# The stored settings of flan-t5 and similar models tie weights that differ. transformers rightly leaves them apart, and
# gives advice that only the model's makers could follow.
logging.getLogger("transformers.modeling_utils").addFilter(lambda record: "will NOT tie them" not in str(record.msg))


class LocalModel:
    """A model from the Hugging Face hub or a folder, on a GPU where there is one."""

    def __init__(self, spec: ModelSpec) -> None:
        self.spec = spec
        self.source = spec.name.removeprefix(LOCAL)
        self.device = torch.accelerator.current_accelerator() if torch.accelerator.is_available() else "cpu"
        self.commit = None
        try:
            if not Path(self.source).is_dir():
                config_file = cached_file(self.source, "config.json", revision=spec.revision)
                self.commit = Path(str(config_file)).parent.name  # The hub's cache has a folder for each commit.
            self.config = self._load(transformers.AutoConfig)
            self.tokenizer = self._load(transformers.AutoTokenizer)
        except (OSError, ValueError) as error:
            raise ModelError(f"cannot load {spec.name}: {error}") from None
        # Most CPUs are several times slower in half precision.
        stored = None if self.device == "cpu" else self.config.dtype
        self.dtype = spec.dtype or str(stored or "float32").removeprefix("torch.")
        # T5 has relative positions, and so no limit of its own.
        positions = getattr(self.config.get_text_config(), "max_position_embeddings", None)
        self.context: int | None = min(filter(None, (spec.context, positions)), default=None)
        self.specials = [token.content for token in self.tokenizer.added_tokens_decoder.values() if token.special]
        self.template = self._template()

    def _load(self, loader: Any, **options: Any) -> Any:
        """Unless `trust_remote_code` is False, transformers offers to run code that came with the model."""
        return loader.from_pretrained(self.source, revision=self.commit, trust_remote_code=False, **options)

    def _template(self) -> str | None:
        """The chat template to use, with a fixed date wherever it asks for today's."""
        spec = self.spec
        template = self.tokenizer.get_chat_template() if spec.chat_template and self.tokenizer.chat_template else None
        for switch in spec.chat_template_kwargs:  # Jinja would silently ignore a misspelt one.
            if not re.search(rf"\b{re.escape(switch)}\b", template or ""):
                raise ValueError(f"chat_template_kwargs: {spec.name} uses no chat template that has {switch}")
        return template and _TODAY.sub(lambda call: TEMPLATE_DATE.strftime(call[1]), template)

    @cached_property
    def revision(self) -> str:
        """The hub's commit, or a hash of the folder's weights and settings."""
        if self.commit:
            return self.commit
        digest = hashlib.sha256()
        for path in sorted(path for path in Path(self.source).iterdir() if path.suffix in _MODEL_FILES):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()[:40]

    def identity(self) -> dict[str, Any]:
        return {"revision": self.revision, "dtype": self.dtype}

    @property
    def may_reason(self) -> bool:
        """Whether the chat template asks for reasoning, or has a switch for it that is not off."""
        if self.template is None or self.spec.chat_template_kwargs.get("enable_thinking") is False:
            return False
        return "enable_thinking" in self.template or bool(find_regions(self._chat(Request("", 1).messages)).reasoning)

    def count_tokens(self, requests: Sequence[Request]) -> list[int]:
        return [len(self._encode(request)) for request in requests]

    def price(self, prompt_tokens: int, completion_tokens: int) -> float:
        return 0.0

    def complete(self, requests: Sequence[Request]) -> Generator[dict[int, Completion], None, None]:
        groups = defaultdict(list)
        for index, request in enumerate(requests):
            groups[request.group].append(Generation(index, request, self._encode(request)))
        for rows in groups.values():
            for finished in self.decoder.generate(rows):
                yield {row.index: self._completion(row) for row in finished}

    @cached_property
    def decoder(self) -> Decoder:
        seq2seq = self.config.is_encoder_decoder
        loader = transformers.AutoModelForSeq2SeqLM if seq2seq else transformers.AutoModelForCausalLM
        transformers.utils.logging.disable_progress_bar()
        model = self._load(loader, dtype=self.dtype)
        ends = model.generation_config.eos_token_id
        ends = [*(ends if isinstance(ends, list) else [ends]), self.tokenizer.eos_token_id]
        stops = [token for token in dict.fromkeys(ends) if token is not None]
        # On a CPU, a larger batch loses more to padding and to waiting for its longest reply than it gains.
        batch_size = self.spec.batch_size or (8 if self.device == "cpu" else 32)
        return Decoder(model.to(self.device), stops, batch_size)

    def _encode(self, request: Request) -> Tokens:
        tokens = self._tokenize(request.messages)
        needed = len(tokens) + (0 if self.config.is_encoder_decoder else request.max_tokens)
        check_fit(self.spec.name, self.context, request, needed)
        return tokens

    def _tokenize(self, messages: list[dict[str, str]]) -> Tokens:
        """A prompt's tokens. Text that spells a control token, such as the end of a turn, stays text."""
        texts = [message["content"] for message in messages]
        if self.template is None:
            return self._ids("\n\n".join(texts), add_special_tokens=True, split_special_tokens=True)
        if not any(special in text for text in texts for special in self.specials):
            return self._ids(self._chat(messages))
        slots = [message | {"content": f"\ue000{index}\ue001"} for index, message in enumerate(messages)]
        tokens = []
        for place, part in enumerate(_SLOT.split(self._chat(slots))):
            tokens += self._ids(texts[int(part)], split_special_tokens=True) if place % 2 else self._ids(part)
        return tokens

    def _chat(self, messages: list[dict[str, str]]) -> str:
        try:
            switches = {"chat_template": self.template} | self.spec.chat_template_kwargs
            text = self.tokenizer.apply_chat_template(messages, add_generation_prompt=True, tokenize=False, **switches)
            return str(text)
        except TemplateError as error:
            raise ModelError(f"{self.spec.name} does not take this prompt: {error}") from None

    def _ids(self, text: str, add_special_tokens: bool = False, split_special_tokens: bool = False) -> Tokens:
        options = {"add_special_tokens": add_special_tokens, "split_special_tokens": split_special_tokens}
        return list(self.tokenizer(text, verbose=False, **options)["input_ids"])

    def _opened_reasoning(self, request: Request) -> str:
        """The tag with which the template itself opens the reply. Without it, cut-off reasoning reads as an answer."""
        if self.template is None:
            return ""
        opened = _LAST_TAG.search(self._chat(request.messages)[-40:])
        return opened[0] if opened and find_regions(opened[0]).is_unclosed else ""

    def _completion(self, row: Generation) -> Completion:
        prompt, reply = row.prompt, row.reply
        stopped = reply[-1] in self.decoder.stops
        text = self.tokenizer.decode(reply[:-1] if stopped else reply, clean_up_tokenization_spaces=False)
        return Completion(
            output=self._opened_reasoning(row.request) + text,
            revision=self.revision,
            finish_reason="stop" if stopped else "length",
            prompt_tokens=len(prompt),
            completion_tokens=len(reply),
        )
