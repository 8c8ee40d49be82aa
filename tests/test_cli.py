"""Flags, recipes and messages: none of this starts Spark."""

import inspect
import subprocess
import sys
from pathlib import Path

import pytest

import sortyard
from sortyard.cli.main import main
from sortyard.cli.output import show
from sortyard.commands import COMMANDS, settings_of
from sortyard.errors import SettingsError

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_setting_is_a_flag_and_an_argument_and_every_command_a_job(command, capsys):
    with pytest.raises(SystemExit):
        main([*command.split(), "--help"])
    help_text, name = capsys.readouterr().out, command.replace(" ", "_")
    for setting in settings_of(command).model_fields:
        assert f"--{setting.replace('_', '-')}" in help_text
        assert setting in inspect.signature(getattr(sortyard, name)).parameters
    assert f'job("{command}")' in (ROOT / "jobs" / f"{name}.py").read_text()


def test_flags_win_over_a_recipe_whose_values_stay_as_written(tmp_path):
    (tmp_path / "a.yaml").write_text("input: a.csv\noutput: no\nperiod: 2027.10\n")
    settings = settings_of("ingest").gather({"input": "b.csv"}, tmp_path / "a.yaml")
    assert (settings.input, settings.output, settings.period) == ("b.csv", "no", "2027.10")


def test_a_name_given_twice_in_yaml_is_refused(tmp_path):
    (tmp_path / "a.yaml").write_text("output: a\noutput: b\n")
    with pytest.raises(SettingsError, match="a name twice"):
        sortyard.ingest(config=tmp_path / "a.yaml", input="a.csv")


def test_all_faults_in_the_settings_are_told_together():
    with pytest.raises(SettingsError) as raised:
        sortyard.train(input="a.csv", lable="code", model="a/b", precision=95)
    for fault in ("--label is needed", "Did you mean 'label'", "--model cannot", "--precision cannot"):
        assert fault in str(raised.value)


def test_a_mistake_in_a_flag_loads_neither_spark_nor_mlflow():
    program = "import sys; from sortyard.cli.main import main; print(main(['train']), *sys.modules)"
    printed = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    status, *modules = printed.stdout.split()
    assert status == "2"
    assert not {"pyspark", "mlflow", "numpy"} & set(modules)


def test_a_summary_cannot_steer_the_terminal(capsys):
    show(sortyard.Summary(["[bold]a\x1b[2J"], {}, "go on", table=[{"[red]b": "[/c]"}]))
    printed = capsys.readouterr().out
    assert "\x1b" not in printed
    assert all(text in printed for text in ("[bold]a", "[red]b", "[/c]", "Next: go on"))
