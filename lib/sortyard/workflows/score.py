"""Score a table with a registered model. Without a ledger it is one pass: read, transform, write."""

from pyspark.ml import PipelineModel
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sortyard.coding.book import Book, fitting_type
from sortyard.coding.matching import Matcher, first_match, overruled
from sortyard.coding.results import model_outcome, result_columns
from sortyard.coding.rules import Rules
from sortyard.runtime.columns import col, constant, find_columns, free_name, with_results
from sortyard.runtime.progress import step
from sortyard.runtime.reading import Table, read_table
from sortyard.runtime.registry import Version, find_version, load_version
from sortyard.runtime.tracking import recorded
from sortyard.runtime.writing import Destination
from sortyard.settings.score import ScoreSettings
from sortyard.summary import Summary
from sortyard.workflows import score_ledger
from sortyard.workflows.score_summary import summarise
from sortyard.workflows.scoring import batches_for, require_kind, require_text, strange_cells


def run(settings: ScoreSettings) -> Summary:
    rules = Rules.read(settings.rules) if settings.rules else None
    version = find_version(settings.home, settings.model)
    if rules or settings.ledger:
        require_kind(version, "--rules" if rules else "--ledger", "classifier")
    source = read_table(settings, period=settings.period)
    find_columns(source.frame, settings.id or [])
    model = load_version(settings, version)
    with batches_for(model, source):
        if settings.ledger:
            require_text(model, version, "--ledger")
            return score_ledger.run(settings, settings.ledger, source, version, model, rules)
        return _in_one_pass(settings, source, version, model, rules)


def _in_one_pass(
    settings: ScoreSettings, source: Table, version: Version, model: PipelineModel, rules: Rules | None
) -> Summary:
    destination = Destination(settings.output, "score", settings.overwrite, source, settings.period)
    last = model.stages[-1]
    matcher = rules and Matcher(rules.rules, model.stages[0].inputs)
    if rules and matcher:
        rules.check_codes(Book([], []).knowing(last.classes, last.taxonomy).codes)
        scored = _ruled(source.frame, model, version, matcher)
    else:
        scored = model.transform(source.frame)
        if version.kind in ("classifier", "regressor"):
            scored = with_results(scored, {"model_version": F.lit(version.number)})
    status = col(free_name("status", source.frame.columns))
    with recorded("score", settings, source, model_version=version.number) as record, step("Scoring"):
        hits = matcher.tally(source.frame) if matcher else {}
        hits |= strange_cells(model, source.frame)
        counts = destination.write(scored, {name: status == name for name in last.statuses})
        record.log_metrics(counts)
        if settings.rules:
            record.log_file(settings.rules)
    return summarise(settings, version, source.frame, scored, counts, {**hits, "run_id": record.id})


def _ruled(frame: DataFrame, model: PipelineModel, version: Version, matcher: Matcher) -> DataFrame:
    *stages, decision = model.stages
    marked = matcher.mark(PipelineModel(stages).transform(frame))
    rule, code = matcher.outcome(first_match())
    codes, title = [each.code for each in matcher.rules], None
    if decision.titles:
        by_rule = F.get(constant([decision.titles.get(each) or None for each in codes]), first_match())
        title = F.when(code.isNotNull(), by_rule).otherwise(decision.columns()["prediction_title"])
    outcome = overruled(model_outcome(decision, version), rule, code)
    kind = fitting_type(decision.label_type, {each for each in codes if each} - set(decision.classes))
    results = result_columns(outcome, kind, title, rules=True)
    return with_results(marked, results, drop=set(marked.columns) - set(frame.columns))
