import re
import tomllib
from pathlib import Path

from interlock.config.models import ModelSettings
from interlock.tools.models import open_models

PAGE = (Path(__file__).parents[3] / "docs" / "models.md").read_text(encoding="utf-8")


async def test_the_manuals_models_open_and_its_script_answers(tmp_path, asker):
    examples = dict(re.findall(r"```(\w+)\n(.*?)```", PAGE, re.DOTALL))
    (tmp_path / "script.py").write_text(examples["python"])
    tables = tomllib.loads(examples["toml"])["models"]
    settings = {name: ModelSettings.model_validate(table) for name, table in tables.items()}
    async with open_models(settings, tmp_path) as models:
        assert all(model.spec.model.price for model in models.values())
        ask = asker(models["model:offline"])
        first = await ask("Refund?")
        second = await ask("Refund?", *ask.after(first, "It came damaged."))
    assert second.output["text"] == '{"refund": true}'


def test_the_manual_names_every_setting():
    assert [name for name in ModelSettings.model_fields if f"| `{name}` |" not in PAGE] == []
