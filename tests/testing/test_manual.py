import re
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "testing.md"

# The page's examples are tests already, so they are collected from here as they stand.
exec(compile("\n".join(re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.S)), PAGE, "exec"))


def test_the_page_has_its_examples():
    assert (
        sum(name.startswith("test_") for name in globals()) == PAGE.read_text().count("\ndef test_") + 1 > 5
    )
