"""A plan, an input and a configuration as people save them, through the command line."""

import pytest

from tests.support.commands import interlock

FILES = {
    "plan.yaml": """plan: greet
nodes:
  café:
    tool: greet
    args:
      text: |
        Dear ${{ input.name }},
        안녕
""",
    "input.json": '{\n  "name": "Zoë 👩‍🎨"\n}\n',
    "interlock.toml": """tools = ["greeting_tools.py"]

[[standing_approvals]]
name = "known"
tool = "greet"
when = "args.text.contains('Zoë')"
""",
}
TOOLS = """from interlock import tool

@tool(effect="destructive")
async def greet(text: str) -> str:
    return text
"""
SAVED = {
    "UTF-8 with a mark and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16 from a Windows shell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 with no mark, and CR": lambda text: text.replace("\n", "\r").encode("utf-16-be"),
}
SPOILT = {
    "Save the file as UTF-8": lambda text: text.encode("cp1252", errors="replace"),
    "Markdown fence": lambda text: f"```\n{text}```\n".encode(),
    "no-break space": lambda text: text.replace(" ", "\u00a0", 1).encode(),
}


@pytest.fixture
def folder(tmp_path, database_url, monkeypatch):
    monkeypatch.setenv("INTERLOCK_DATABASE_URL", database_url)
    (folder := tmp_path / "Mes données (2)").mkdir()
    for name, text in {**FILES, "greeting_tools.py": TOOLS}.items():
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def run(folder, expect):
    return interlock("run", folder / "plan.yaml", "--input", f"@{folder}/input.json", "--json", expect=expect)


def test_any_usual_encoding_and_line_end_gives_the_same_version_and_result(folder):
    for save in (str.encode, *SAVED.values()):
        for name, text in FILES.items():
            (folder / name).write_bytes(save(text))
        result = run(folder, 0).json
        assert (result["version"], result["output"]) == (1, {"café": "Dear Zoë 👩‍🎨,\n안녕\n"})


def test_a_spoilt_file_is_refused_at_its_line_with_the_cause(folder):
    for name, text in FILES.items():
        for cause, spoil in SPOILT.items():
            (folder / name).write_bytes(spoil(text))
            said = run(folder, 2).out
            assert name in said and cause in said, (name, cause, said)
        (folder / name).write_text(text, encoding="utf-8")
