"""Try every method on the same splits, and say which to train."""

from typing import Any

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from sortyard.coding.cells import as_moment, as_text
from sortyard.errors import InputError, SettingsError, listing
from sortyard.learners.comparison.defaults import metric_of, usual_learners
from sortyard.learners.comparison.grid import VARIED, methods_of, train_command
from sortyard.learners.comparison.importance import importance
from sortyard.learners.comparison.leaderboard import Standing, rank
from sortyard.learners.comparison.trials import run_trials, told
from sortyard.learners.examples import Examples
from sortyard.learners.material import Material
from sortyard.learners.problem import find_target
from sortyard.learners.protocols import Protocol, plan
from sortyard.learners.table import find_learner
from sortyard.reports.leaderboard import Names, comparison_content, leaderboard_rows, verdict
from sortyard.reports.page import write_report
from sortyard.reports.training_notes import data_notes, input_notes, small_class_notes
from sortyard.runtime.batches import sized_batches
from sortyard.runtime.frames import compact
from sortyard.runtime.reading import Table, read_table
from sortyard.runtime.tracking import recorded
from sortyard.settings.compare import CompareSettings
from sortyard.settings.learning import Method
from sortyard.summary import Summary
from sortyard.tabular.roles import choose_inputs

FEWEST_GROUPS = 8


def run(settings: CompareSettings) -> Summary:
    label, named = settings.label or "", settings.learners or []
    for name in named:
        find_learner(name)
    source = read_table(settings)
    frame, apart = compact(source.frame), [name for name in (settings.group, settings.time) if name]
    inputs, left_out = choose_inputs(frame, label, settings, apart)
    target = find_target(frame, label, settings, named, source.typed, bool(inputs.text))
    carried = _carried(frame, settings)
    with (
        sized_batches(source.row_bytes),
        Examples.of(frame, inputs, target, settings.seed, **carried) as examples,
    ):
        protocol = plan(examples, settings)
        learners, passed_over = (named, []) if named else usual_learners(examples, len(protocol.splits))
        notes = [*input_notes(frame, inputs, left_out), *data_notes(examples)]
        notes += small_class_notes(
            examples, protocol, settings.smote_neighbours * ("smote" in settings.balance)
        )
        if settings.group and (groups := examples.sample.group.nunique()) < FEWEST_GROUPS:
            notes.append(f"With only {groups} groups, even a large lead is seldom proved for new groups.")
        if passed_over:
            notes.append(f"Slow at this size, so tried only if named in --learners: {listing(passed_over)}.")
        methods = methods_of(settings, learners, examples)
        return _compare(settings, source, Material(examples), methods, protocol, notes, left_out)


def _compare(
    settings: CompareSettings,
    source: Table,
    material: Material,
    methods: list[Method],
    protocol: Protocol,
    notes: list[str],
    left_out: dict[str, str],
) -> Summary:
    examples, names = material.examples, Names(methods, bool(material.examples.classes))
    positive, metric = _positive(examples, settings.positive), metric_of(examples, settings.metric)
    trials = run_trials(material, methods, protocol, positive)
    failed = [
        {"learner": t.method.learner, "name": names(t.method), "error": t.fault}
        for t in trials
        if t.method and t.fault
    ]
    failures = ["{name} failed: {error}".format(**each) for each in failed]
    if len(failed) == len(methods):
        raise InputError("\n".join(["No learner could be fitted.", *failures]))
    board = rank(trials, protocol, metric, len(examples.classes), positive, settings.seed)
    learners = [each.trial.method for each in board if each.trial.method]
    examined = next((m for m in learners if find_learner(m.learner, examples.target.task).local), None)
    try:
        matters = importance(material, examined, protocol) if examined else {}
    except Exception as error:  # the leaderboard stands without it
        matters, notes = {}, [*notes, f"Importance could not be measured: {told(error)}"]
    entries = [_entry(each, names, settings, examples) for each in board]
    winner = next(entry for entry in entries if not entry["baseline"])
    task = f"in {len(examples.classes):,} classes" if examples.classes else "as a quantity"
    size = f"{examples.size:,.0f} {examples.unit}"
    basis = f"Predicted {examples.target.label!r} {task} on {size}, by {protocol.words}."
    lines, notes = [basis, verdict(entries, metric)], [*failures, *notes]
    if protocol.name == "training":
        notes.insert(
            0, "These figures are optimistic: each learner was tested on the rows that it learned from."
        )
    content = comparison_content(board, entries, examples.classes, positive)
    words = {
        "lines": lines,
        "notes": notes,
        "next_step": winner["command"],
        "examined": examined and names(examined),
    }
    with recorded("compare", settings, source, protocol_used=protocol.words) as record:
        report = write_report(settings, "compare", "leaderboard.html", **content, **words, matters=matters)
        for entry, standing in zip(entries, board, strict=True):
            used = {name: entry[name] for name in ("learner", *VARIED) if name in entry} | entry["chosen"]
            record.log_child(entry["name"], used, standing.means | {"seconds": entry["seconds"]})
        for each in failed:
            record.log_child(each["name"], each, None)
        record.log_metrics({name: winner[name] for name in board[0].means})
        record.log_json("leaderboard", {"leaderboard": entries, "failed": failed})
        record.log_file(report)
    facts = {
        "leaderboard": entries,
        "failed": failed,
        "winner": winner["name"],
        "ranked_by": metric,
        "task": examples.target.task,
        "protocol": protocol.words,
        "optimistic": protocol.name == "training",
        "positive": None if positive is None else examples.classes[positive],
        "rows": examples.rows,
        "rows_left_out": examples.rows_left_out,
        "inputs": examples.inputs.inputs,
        "left_out": left_out,
        "importance": matters,
        "report": str(report),
        "run_id": record.id,
    }
    return Summary(
        [*lines, f"Report: {report}"], facts, winner["command"], notes, leaderboard_rows(entries, metric)
    )


def _carried(frame: DataFrame, settings: CompareSettings) -> dict[str, Column]:
    if settings.group:
        group = as_text(frame, settings.group)
        return {"group": F.when(group.isNotNull(), F.xxhash64(F.lower(group)))}
    return {"time": as_moment(frame, settings.time).cast("timestamp").cast("double")} if settings.time else {}


def _positive(examples: Examples, name: str | None) -> int | None:
    if name is None:
        return int(examples.sizes[1] <= examples.sizes[0]) if len(examples.classes) == 2 else None
    if name not in examples.classes:
        raise SettingsError(
            f"--positive {name!r} is no class.", f"The classes are {listing(examples.classes)}."
        )
    return examples.classes.index(name)


def _entry(standing: Standing, names: Names, settings: CompareSettings, examples: Examples) -> dict[str, Any]:
    method = standing.trial.method
    return {
        "learner": method.learner if method else names(None).split()[0],
        "name": names(method),
        **standing.means,
        "spread": standing.spread,
        "seconds": standing.trial.seconds,
        "tied": standing.tied,
        "baseline": method is None,
        **(method.model_dump(include=set(VARIED)) if method else {}),
        "chosen": standing.pooled.chosen,
        "command": method and train_command(method, settings, examples),
    }
