"""How large a step to take, from the first to the last."""


def learning_rate(
    step: int,
    total_steps: int,
    warmup_steps: int,
    peak: float,
) -> float:
    """Rise in a straight line to `peak`, then fall in one towards zero.

    step runs from 0 to total_steps - 1, and 1 <= warmup_steps
    <= total_steps.
    Step warmup_steps - 1 is the peak.
    The lines reach zero at steps -1 and total_steps.
    """
    rising = (step + 1) / warmup_steps
    falling = (total_steps - step) / (total_steps - warmup_steps + 1)
    return peak * min(rising, falling)
