"""`score --ledger`: record what needs deciding, then give every observation its product's code."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any

from pyspark.ml import PipelineModel
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from sortyard.coding import tallies
from sortyard.coding.book import Book, fitting_type
from sortyard.coding.deciding import Decider, hashes
from sortyard.coding.editions import check_model, check_rules
from sortyard.coding.ledger import Ledger, Origin, decisions_frame, latest
from sortyard.coding.matching import Matcher, first_match
from sortyard.coding.products import products, require_one_text, sightings
from sortyard.coding.results import coded
from sortyard.coding.rules import Rules
from sortyard.errors import InputError, OutputError, SettingsError, listing
from sortyard.runtime.columns import find_columns
from sortyard.runtime.frames import compact, held
from sortyard.runtime.progress import step
from sortyard.runtime.reading import Table
from sortyard.runtime.registry import Version
from sortyard.runtime.together import together
from sortyard.runtime.tracking import Store, recorded
from sortyard.runtime.writing import Destination
from sortyard.settings.score import ScoreSettings
from sortyard.summary import Summary
from sortyard.text.inputs import joined
from sortyard.workflows.score_summary import summarise

_PLACE = "sortyard_place_in_input"


def run(
    settings: ScoreSettings,
    uri: str,
    source: Table,
    version: Version,
    model: PipelineModel,
    rules: Rules | None,
) -> Summary:
    with Ledger.for_writing(uri, settings.home, create=True) as ledger, ExitStack() as stack:
        destination = Destination(settings.output, "score", settings.overwrite, source, settings.period)
        if f"{destination.location.uri}/".startswith(f"{ledger.journal.location.uri}/"):
            raise OutputError(f"{settings.output} is the ledger, or lies in it.", "Choose another output.")
        book = _book(settings, ledger, source.frame, model, version, rules)
        matcher = Matcher(rules.rules, model.stages[0].inputs) if rules else None
        frame = compact(source.frame)
        few = frame is not source.frame and ledger.is_small
        with step("Looking for new and changed products"):
            decider = Decider(
                ledger, model, version, rules is not None, settings.rescore, settings.period, few
            )
            decisions = _decide(settings, decider, frame, book, matcher, stack)
            hits = matcher.tally(frame) if matcher else {}
        record = stack.enter_context(recorded("score", settings, source, model_version=version.number))
        is_past = ledger.book.is_past(settings.period)
        if is_past:
            decisions = stack.enter_context(held(decisions))
        facts: dict[str, Any] = {
            "model": str(version),
            "input": source.location and source.location.uri,
            "output": destination.location.uri,
            "rules": rules and rules.model_dump(exclude_defaults=True),
            "restated": settings.period in book.periods and is_past,
        }
        origin = Origin("score", record.id, settings.period)
        revised = partial(_next_book, ledger, book, settings.period, facts)
        with together() as writes, step("Coding"):
            entry = ledger.prepare(decisions.where("record"), book, facts, origin, revised)
            added = compact(writes.add(entry).rows())
            facts["decisions"] = tallies.of_decisions(added)
            standing = added.where("standing")
            if is_past:
                bygone = decisions.where("NOT standing").withColumn("entry", F.lit(ledger.entry + 1))
                standing = standing.unionByName(bygone, allowMissingColumns=True)
            if ledger.table:
                both = ledger.candidates().unionByName(standing, allowMissingColumns=True)
                standing = latest(both.coalesce(1) if few else both)
            scored = _in_order(frame, destination, standing, book, rules is not None)
            written = compact(writes.add(destination.prepare(scored)).rows())
            facts["observations"] = tallies.of_observations(written, source.frame.columns)
        counts = facts["observations"]["statuses"]
        more = {**facts["decisions"], "decided_by": facts["observations"]["decided_by"], "ledger": uri}
        record.log_metrics({**counts, **facts["decisions"]})
        if settings.rules:
            record.log_file(settings.rules)
    summary = summarise(
        settings, version, source.frame, scored, counts, {**more, **hits, "run_id": record.id}
    )
    return replace(
        summary,
        lines=[*summary.lines, *_lines(settings, facts["decisions"])],
        notes=[*summary.notes, *_notes(settings, ledger.book, book)],
        next_step=f"sortyard review export --ledger {uri} --output review.xlsx",
    )


def _book(
    settings: ScoreSettings,
    ledger: Ledger,
    frame: DataFrame,
    model: PipelineModel,
    version: Version,
    rules: Rules | None,
) -> Book:
    """The ledger's book with this run's columns, model and codes, once they are found to fit it."""
    book, decision = ledger.book, model.stages[-1]
    ids = list(dict.fromkeys(find_columns(frame, settings.id or book.ids)))
    if not ids:
        raise SettingsError("A new ledger needs --id.", "Name the columns that tell products apart.")
    if book.ids and {name.casefold() for name in ids} != {name.casefold() for name in book.ids}:
        raise SettingsError(f"The ledger knows products by {listing(book.ids)}.", "Give those as --id.")

    def trained() -> float:
        return Store(settings.home).connect().get_run(version.run_id).info.start_time / 1000

    check_model(book, str(version), version.run_id, decision.classes, trained)
    # A model that reads more columns must not make every product's text look changed.
    present = {name.casefold() for name in frame.columns}
    keeps_inputs = book.inputs and all(name.casefold() in present for name in book.inputs)
    if not keeps_inputs and len(book.inputs) not in (0, len(model.stages[0].inputs)) and not settings.rescore:
        raise InputError(
            f"The ledger follows the text of {listing(book.inputs)}, and the input lacks some of these.",
            "Add them. Or give --rescore to follow this model's columns; every text then counts as changed.",
        )
    rule_codes = {rule.name: rule.code for rule in rules.rules if rule.code} if rules else book.rule_codes
    if rules:
        check_rules(book, rule_codes, rules.codes)
    book = book.knowing([*decision.classes, *(rules.codes if rules else ())], decision.taxonomy)
    if rules:
        rules.check_codes(book.codes)
    kind = fitting_type(decision.label_type, set(book.codes) - set(decision.classes))
    return replace(
        book,
        ids=book.ids or ids,
        inputs=book.inputs if keeps_inputs else model.stages[0].inputs,
        code_type=book.code_type if book.models else kind,
        models=sorted({*book.models, version.run_id}),
        rule_codes=rule_codes,
        has_rules=bool(rules.rules) if rules else book.has_rules,
    )


def _decide(
    settings: ScoreSettings,
    decider: Decider,
    frame: DataFrame,
    book: Book,
    matcher: Matcher | None,
    stack: ExitStack,
) -> DataFrame:
    more: dict[str, Column] = {"place": first_match()} if matcher else {}
    if (reads := decider.model.stages[0].inputs) != book.inputs:
        more["reads"] = joined(frame, reads)
    seen = sightings(
        matcher.mark(frame) if matcher else frame, book.ids, book.inputs, settings.latest_by, **more
    )
    rule, code = matcher.outcome(F.col("place")) if matcher else [F.lit(None).cast("string")] * 2
    ruling, looked_at = {"rule": rule, "rule_code": code}, seen.withColumn("known", F.lit(False))
    if decider.ledger.table:
        doubtful = stack.enter_context(held(decider.doubtful(seen.withColumns(ruling))))
        if not decider.few:
            doubtful.count()  # once Spark knows that they are few, it does not shuffle the texts of the rest
        looked_at = seen.withColumns(hashes()).join(doubtful, list(hashes()), "inner").drop(*hashes())
    touched = stack.enter_context(held(products(looked_at, decider.few).withColumns(ruling)))
    kinds = ("NOT known", "known", "mixed", "product IS NULL")
    new, known, mixed, nameless = touched.selectExpr(*(f"count_if({kind})" for kind in kinds)).collect()[0]
    if nameless:
        texts = listing(row.text for row in seen.where("product IS NULL").take(3))
        raise InputError(
            f"Some rows have a blank in {listing(book.ids)}, such as {texts}.", "Give each its id."
        )
    if mixed:
        require_one_text(seen, touched.where("mixed"), settings.latest_by)
    decisions = decisions_frame().drop("entry").withColumn("record", F.lit(True))
    if new:
        decisions = decisions.unionByName(decider.first_decisions(touched.where("NOT known")), True)
    if known:
        decisions = decisions.unionByName(decider.later_decisions(touched.where("known")), True)
    return decisions


def _in_order(
    frame: DataFrame, destination: Destination, standing: DataFrame, book: Book, rules: bool
) -> DataFrame:
    """A table's rows have no order, but a single file keeps the input's."""
    if not destination.is_single_file:
        return coded(frame, standing, book, rules)
    numbered = frame.withColumn(_PLACE, F.monotonically_increasing_id())
    return coded(numbered, standing, book, rules).orderBy(_PLACE).drop(_PLACE)


def _next_book(ledger: Ledger, book: Book, period: str | None, facts: dict[str, Any]) -> Book | None:
    """The book after this run; none for a run that repeats what the ledger has."""
    recorded_any, restated = facts["decisions"]["recorded"] > 0, facts["restated"]
    if recorded_any:
        book = replace(book, decided=ledger.entry + 1)
    if period and not restated:
        book = replace(book, periods={**book.periods, period: book.decided})
    as_before = ledger.head.get("facts", {}).get("observations") == facts["observations"]
    return None if book == ledger.book and (restated or as_before) else book


def _lines(settings: ScoreSettings, decided: dict[str, Any]) -> Iterator[str]:
    yield (
        f"The ledger has {decided['recorded']:,} more decision(s): {decided['new']:,} on new products, "
        f"{decided['changed']:,} on changed texts, {decided['by_changed_rules']:,} for changed rules."
    )
    if decided["back_to_review"]:
        yield f"{decided['back_to_review']:,} went back to review, as the text under a person's code changed."
    if settings.rescore:
        moves = ", ".join(
            f"{each['from']} to {each['to']} ({each['products']:,})" for each in decided["moves"][:5]
        )
        yield f"Rescored {decided['rescored']:,}; {decided['moved']:,} moved" + (
            f", most often {moves}." if moves else "."
        )


def _notes(settings: ScoreSettings, before: Book, book: Book) -> Iterator[str]:
    if before.is_past(settings.period):
        yield f"The ledger has a later period, {before.latest_period}, whose texts remain the present ones."
    if before.has_rules and not settings.rules:
        yield "Earlier runs had --rules. The codes that those gave stay, but no rule saw the new products."
    if before.inputs and before.inputs != book.inputs:
        yield f"The input lacks {listing(before.inputs)}, so the ledger now follows {listing(book.inputs)}."
