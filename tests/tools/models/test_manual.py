import tomllib

from interlock.config.models import ModelSettings
from interlock.tools.models import open_models
from tests.support.manual import examples, read


async def test_the_manuals_models_open_and_its_script_answers(tmp_path, asker):
    [script], [toml] = examples("models.md", "python"), examples("models.md", "toml")
    (tmp_path / "script.py").write_text(script)
    tables = tomllib.loads(toml)["models"]
    settings = {name: ModelSettings.model_validate(table) for name, table in tables.items()}
    async with open_models(settings, tmp_path) as models:
        assert all(model.spec.model.price for model in models.values())
        ask = asker(models["model:offline"])
        first = await ask("Refund?")
        second = await ask("Refund?", *ask.after(first, "It came damaged."))
    assert second.output["text"] == '{"refund": true}'


def test_the_manual_names_every_setting():
    assert [name for name in ModelSettings.model_fields if f"| `{name}` |" not in read("models.md")] == []
