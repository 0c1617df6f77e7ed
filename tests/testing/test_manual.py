from tests.support.manual import examples

CODE = "\n".join(examples("testing.md", "python"))

# The page's examples are tests already, so they are collected from here as they stand.
exec(compile(CODE, "testing.md", "exec"))


def test_the_page_has_its_examples():
    assert sum(name.startswith("test_") for name in globals()) == CODE.count("\ndef test_") + 1 > 5
