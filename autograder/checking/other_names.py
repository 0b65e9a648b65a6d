"""Finding which of a module's parameters play the parts that the exercise has names for."""

from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import islice, permutations, product

from torch import Tensor, nn

# From a path in the reference to one in the answer. `*` stands for each index of a list of layers.
Naming = dict[str, str]
Member = nn.Module | Tensor
Members = dict[str, Member]
Signature = tuple[tuple[int, ...], ...]
# One decision: modules of the same two classes are paired in the same way wherever they occur.
Decision = tuple[type, type]
LISTS = (nn.ModuleList, nn.Sequential)
MAX_PAIRINGS = 120


def namings(reference: nn.Module, answer: nn.Module) -> Iterator[Naming]:
    """The ways to give each of the reference's parameters one of the answer's, likeliest first."""
    options: dict[Decision, list[Naming]] = {}

    def pair(ours: Member, theirs: Member, picks: dict[Decision, int]) -> Naming:
        if isinstance(ours, Tensor) or isinstance(theirs, Tensor):
            return {}
        if isinstance(ours, nn.ModuleList) and isinstance(theirs, LISTS):
            members: dict[str, tuple[str, Member, Member]] = {"*": ("*", ours[0], theirs[0])}
        else:
            decision = (type(ours), type(theirs))
            if decision not in options:
                options[decision] = _pairings(ours, theirs)
            chosen = options[decision][picks.get(decision, 0)]
            members = {a: (b, at(ours, a), at(theirs, b)) for a, b in chosen.items()}
        naming = {name: other for name, (other, _, _) in members.items()}
        for name, (other, left, right) in members.items():
            naming |= {f"{name}.{a}": f"{other}.{b}" for a, b in pair(left, right, picks).items()}
        return naming

    pending: list[dict[Decision, int]] = [{}]
    for picks in pending:  # breadth first, so the list grows as it is read
        try:
            yield pair(reference, answer, picks)
        except (IndexError, AttributeError):  # some module's members cannot be paired
            continue
        for decision, choices in options.items():
            following = {**picks, decision: picks.get(decision, 0) + 1}
            if following[decision] < len(choices) and following not in pending:
                pending.append(following)


def same_numbers(reference: nn.Module, answer: nn.Module) -> Naming:
    """Each float attribute that the answer lacks, with one of its own that has that value."""
    return {
        name: other
        for name, value in vars(reference).items()
        if isinstance(value, float) and not hasattr(answer, name)
        for other, candidate in vars(answer).items()
        if isinstance(candidate, float) and candidate == value
    }


def renames(naming: Naming) -> tuple[tuple[str, str], ...]:
    """What to rename, as (their path, the right one). A rename covers all that is inside it."""
    found = []
    for ours, theirs in naming.items():
        outer = max((path for path in naming if ours.startswith(f"{path}.")), key=len, default="")
        if ours.removeprefix(outer) != theirs.removeprefix(naming.get(outer, "")):
            found.append((theirs.replace(".*", "[i]"), ours.replace(".*", "[i]")))
    return tuple(found)


def at(module: nn.Module, path: str) -> Member:
    """The submodule or tensor at a dotted path."""
    found: Member = module
    for part in path.split("."):
        found = getattr(found, part)
    return found


def _pairings(ours: nn.Module, theirs: nn.Module) -> list[Naming]:
    """A name that both use keeps its meaning, unless a foreign name has pushed it along."""
    wanted, offered = _members(ours), _members(theirs)
    while lacking := _count(wanted) - _count(offered):
        # One side groups what the other keeps apart, as nn.Sequential does. Open the group.
        sides = [(wanted, lacking), (offered, _count(offered) - _count(wanted))]
        groups = [
            (len(_signature(member)), side is offered, name)
            for side, unpaired in sides
            for name, member in side.items()
            if isinstance(member, nn.Module) and _signature(member) in unpaired
        ]
        if not groups:
            return []
        _, is_offered, name = max(groups)
        side = offered if is_offered else wanted
        side |= _members(side.pop(name), f"{name}.")
    by_signature = [_orders(wanted, offered, signature) for signature in _count(wanted)]
    combined = islice(product(*by_signature), MAX_PAIRINGS)
    found = [{a: b for part in parts for a, b in part.items()} for parts in combined]
    buffers = _buffers(ours, theirs)
    return [{name: each[name] for name in wanted} | buffers for each in found]


def _orders(wanted: Members, offered: Members, signature: Signature) -> list[Naming]:
    ours, theirs = (
        [name for name, member in side.items() if _signature(member) == signature]
        for side in (wanted, offered)
    )
    if set(ours) <= set(theirs):
        return [{name: name for name in ours}]
    orders = islice(permutations(theirs, len(ours)), MAX_PAIRINGS)
    found = [dict(zip(ours, order, strict=True)) for order in orders]
    likeness = {(a, b): SequenceMatcher(None, a, b.lower()).ratio() for a in ours for b in theirs}
    # The order of definition first, and then by how alike the names are.
    found[1:] = sorted(found[1:], key=lambda each: -sum(map(likeness.__getitem__, each.items())))
    return [each for each in found if not _swaps(each)]


def _swaps(pairing: Naming) -> bool:
    """Whether the exercise's own names trade places. That is a mistake, and no other name."""
    moved = {name: other for name, other in pairing.items() if name != other}
    while ends := [name for name, other in moved.items() if other not in moved]:
        moved = {name: other for name, other in moved.items() if name not in ends}
    return bool(moved)


def _buffers(ours: nn.Module, theirs: nn.Module) -> Naming:
    return {
        name: other
        for name, buffer in ours.named_buffers(recurse=False)
        for other, candidate in theirs.named_buffers(recurse=False)
        if buffer.numel() == candidate.numel() and (other == name or not hasattr(theirs, name))
    }


def _members(module: Member, prefix: str = "") -> Members:
    assert isinstance(module, nn.Module)
    members: Members = dict(module.named_parameters(recurse=False))
    members |= {name: child for name, child in module.named_children() if _signature(child)}
    return {prefix + name: member for name, member in members.items()}


def _signature(member: Member) -> Signature:
    if isinstance(member, Tensor):
        return (tuple(member.shape),)
    # The empty shape tells a module with one parameter from a bare parameter.
    shapes = sorted(tuple(parameter.shape) for parameter in member.parameters())
    return (*shapes, ()) if shapes else ()


def _count(members: Members) -> Counter[Signature]:
    return Counter(map(_signature, members.values()))
