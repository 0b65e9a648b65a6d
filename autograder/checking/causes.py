"""What the common exceptions mean. Each sentence holds wherever its message can arise."""

import re

_CAUSES = {
    r"Can't call numpy\(\) on Tensor that requires grad": (
        "A tensor is being turned into a NumPy array. Gradients cannot pass through NumPy, so use "
        "torch's own operations from start to end."
    ),
    r"'Tensor' object is not callable": (
        "A tensor is being called as if it were a function. Where a function is expected, pass the "
        "function itself, and not the result of calling it."
    ),
    r"'(int|float|torch\.Size|tuple|list)' object is not callable": (
        "Something that is not a function is followed by round brackets."
    ),
    r"'(builtin_function_or_method|method)' (object|and)|and '(builtin_function_or_)?method'": (
        "A method is used without being called. It needs round brackets."
    ),
    r"size of tensor a \((\d+)\) must match the size of tensor b \((\d+)\)": (
        "Two tensors do not line up: counting axes from the end, one has size {0} where the other "
        "has {1}. The sizes must be equal, or one of them 1."
    ),
    r"shapes cannot be multiplied \(\d+x(\d+) and (\d+)x\d+\)": (
        "In a matrix product, or inside a linear layer, rows of {0} numbers meet columns of {1}."
    ),
    r"Expected size for first two dimensions of batch2": (
        "In a matrix product, the last axis on the left must be as long as the last but one on "
        "the right."
    ),
    r"shape '(.*)' is invalid for input of size (\d+)": (
        "A reshape keeps every number, and {1} numbers do not fit the shape {0}."
    ),
    r"view size is not compatible": (
        "`view` needs the numbers to lie in order in memory, and these do not. `reshape` copies "
        "them if it has to."
    ),
    r"Boolean value of Tensor with more than one": (
        "A tensor of many numbers is used as one condition, as `if`, `and`, `or`, `not` and "
        "Python's own `max` and `min` do."
    ),
    r"return_types\.(\w+)": (
        "`{0}` returned a pair, the values and their indices, and it is used as one tensor."
    ),
    r"'(tuple|list)' object has no attribute|must be Tensor, not (tuple|list)": (
        "A tuple or a list is used as if it were one tensor."
    ),
    r"must be Tensor, not (int|float)": "A torch function is given a plain number, not a tensor.",
    r"'NoneType'|not NoneType": (
        "A value is `None`: perhaps an optional argument that was left out, or the result of a "
        "function that returns nothing."
    ),
    r"NameError: name '(np|numpy|einops)' is not": "`{0}` has not been imported in this kernel.",
    r"is not a Module subclass": (
        "`nn.Sequential` and `nn.ModuleList` hold only modules, and this is something else."
    ),
    r"AttributeError: '(\w+)' object has no attribute '(\w+)'": (
        "This `{0}` has nothing called `{1}`. Is it the object that you mean, and is the name "
        "spelt as where it is set?"
    ),
    r"NameError: name '(\w+)' is not defined": (
        "Nothing called `{0}` exists there. Look for a misspelling, a missing `self.` or a cell "
        "that has not been run."
    ),
    r"cannot access local variable '(\w+)'": "`{0}` is read before any line has given it a value.",
    r"(too many|not enough) values to unpack": (
        "The number of names on the left is not the number of things on the right."
    ),
    r"Dimension out of range .* but got (-?\d+)": "That tensor has no axis {0}.",
    r"'float' object cannot be interpreted as an integer|must be tuple of ints.*float": (
        "A float stands where a whole number is needed. `/` always gives a float, and `//` of two "
        "integers does not."
    ),
    r"only one element tensors can be converted|elements cannot be converted to Scalar": (
        "A tensor of many numbers is used as one plain number, as `math` functions, `.item()` and "
        "`torch.tensor([...])` do."
    ),
}
# Following this advice of torch's would only fail the check in another way.
_BAD_ADVICE = " Use tensor.detach().numpy() instead."


def in_plain_words(message: str) -> tuple[str, str]:
    """An exception's message as it should be shown, and its cause, or "" if none is known."""
    matches = ((re.search(pattern, message), cause) for pattern, cause in _CAUSES.items())
    cause = next((cause.format(*match.groups()) for match, cause in matches if match), "")
    return message.replace(_BAD_ADVICE, ""), cause
