"""What speed.py times. Each family's file declares its cases."""

from timings import carve, kitchens, questions, records, start, videos

# Those that need no PyTorch come first: once it is loaded, collecting garbage slows every call.
CASES = sorted(
    (
        case
        for family in (start, videos, records, carve, kitchens, questions)
        for case in family.CASES
    ),
    key=lambda case: bool(case.needs),
)
