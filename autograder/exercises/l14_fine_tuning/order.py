"""Written by `build`, from the text of the lesson. Do not edit."""

ORDER = [
    "chat_tokens",
    "answer_loss",
    "LoRALinear",
    "add_lora",
    "merge_lora",
    "dpo_loss",
]
