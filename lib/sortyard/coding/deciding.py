"""Decide a period's products against the ledger: a person beats a rule, and a rule beats the model.

Most products have the text and the rule of their standing decision, and are left alone. Of the others, the
new ones go to the model. The known ones are looked up in their history first, so that a text or a state of
the rules that comes back gets the decision that it had.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from pyspark.ml import PipelineModel
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from sortyard.coding.ledger import OUTCOME, Ledger
from sortyard.coding.matching import overruled
from sortyard.coding.results import model_outcome
from sortyard.runtime.columns import col
from sortyard.runtime.registry import Version
from sortyard.text.inputs import as_inputs, fingerprint

_CASE = "sortyard_case"
_RULE_CODE = "if({0}rule IS NOT NULL AND {0}status = 'auto', {0}code, NULL)"
_IDENTITY = ("code", "status", "decided_by", "rule", "model", "model_version")


def hashes() -> dict[str, Column]:
    """96 bits that stand for `product`."""
    return {"long_hash": F.xxhash64("product"), "short_hash": F.hash("product")}


@dataclass(frozen=True)
class Decider:
    """Its frames have `product`, `text`, `rule`, `rule_code`, and `reads` if the model reads other text."""

    ledger: Ledger
    model: PipelineModel
    version: Version
    has_rules: bool
    """Without a file of rules, the decisions that rules made earlier stay."""
    rescore: bool
    period: str | None
    few: bool
    """Whether the period and the ledger are so small that shuffles would cost more than the work."""

    def doubtful(self, seen: DataFrame) -> DataFrame:
        """The `hashes` of the products with a row unlike their standing decision, and whether it is `known`.

        This pass meets every row of the period and the ledger, so it shuffles only numbers, and sorts none.
        """
        compared = ["product", "text", *(["rule", "rule_code"] if self.has_rules else [])]
        mark = F.xxhash64(*compared)
        recorded = self.ledger.candidates().withColumn("rule_code", F.expr(_RULE_CODE.format("")))
        before = _select(recorded, {**hashes(), "entry": F.col("entry"), "before": mark})
        now = _select(seen.fillna({"text": ""}), {**hashes(), "now": mark})
        both = before.unionByName(now, allowMissingColumns=True)
        marks = (both.coalesce(1) if self.few else both).groupBy(*hashes())
        found = marks.agg(
            F.max_by("before", "entry").alias("before"), F.min("now").alias("low"), F.max("now").alias("high")
        )
        differs = f"low IS NOT NULL AND ({self.rescore} OR low != high OR NOT low <=> before)"
        return found.where(differs).select(*hashes(), F.col("before").isNotNull().alias("known"))

    def first_decisions(self, new: DataFrame) -> DataFrame:
        """The rows to record for products that the ledger has never seen."""
        case = F.col(_CASE)
        scored = self._scored(new, ["product", "text", "rule", "rule_code"], F.lit(True))
        outcome = overruled(self._by_model, case.rule, case.rule_code)
        fixed = {"cause": F.lit("new"), "standing": F.lit(True), "record": F.lit(True)}
        return _select(scored, {"product": case.product, "text": case.text, **outcome, **fixed})

    def later_decisions(self, known: DataFrame) -> DataFrame:
        """A row for each known product: `standing` unless only for a past period, `record` if it is news."""
        cases = self._cases(known)
        case = F.col(_CASE)
        kept = [
            "product",
            "text",
            "rule",
            "rule_code",
            "basis",
            "hold",
            "before",
            "standing",
            "cause",
            "seen",
        ]
        scored = self._scored(cases, kept, F.expr("basis IS NULL AND rule_code IS NULL"))
        own = {k: F.when(case.basis.isNull(), v).otherwise(case.basis[k]) for k, v in self._by_model.items()}
        # A rule that asked for a review only passed on the model's answer.
        own |= {
            "rule": F.lit(None).cast("string"),
            "decided_by": F.replace(own["decided_by"], F.lit("rule"), F.lit("model")),
        }
        facts = {name: case[name] for name in ("product", "text", "hold", "standing", "cause", "seen")}
        outcome = overruled(own, case.rule, case.rule_code)
        rows = _held(_select(scored, {**facts, **outcome, "previous_code": case.before}))
        record = ~F.array_contains("seen", F.xxhash64(*_IDENTITY))
        return rows.withColumn("record", record).drop("hold", "seen")

    @cached_property
    def _by_model(self) -> dict[str, Column]:
        return model_outcome(self.model.stages[-1], self.version)

    def _scored(self, frame: DataFrame, kept: list[str], needed: Column) -> DataFrame:
        """Run the model on the rows that need it; the others pass as empty texts."""
        *stages, _ = self.model.stages
        text = F.when(needed, col("reads" if "reads" in frame.columns else "text"))
        cases = frame.select(F.struct(*kept).alias(_CASE), text.alias("text"))
        return PipelineModel(stages).transform(as_inputs(cases, stages[0].inputs))

    def _recalled(self, known: DataFrame) -> DataFrame:
        """Each product beside its standing decision and the latest of each kind about its present text."""
        past = self.ledger.history().join(
            known.select("product", F.col("text").alias("now")), "product", "inner"
        )
        differs = F.col("text") != F.col("now")
        folded = [fingerprint(F.when(differs, F.col(name))) for name in ("text", "now")]
        past = past.withColumn("same", folded[0] == folded[1]).withColumn("identity", F.xxhash64(*_IDENTITY))
        row = F.struct("entry", "standing", "same", "identity", "text", F.struct(*OUTCOME).alias("outcome"))
        kinds = {
            "now": "standing",
            "last": "same",
            "person": "same AND decided_by = 'person'",
            "by_model": "same AND rule IS NULL AND NOT decided_by <=> 'person'",
            "suggested": "same AND decided_by != 'person' AND (model IS NOT NULL OR status = 'review')",
        }
        found = [F.max(F.when(F.expr(condition), row)).alias(name) for name, condition in kinds.items()]
        seen = F.collect_set(F.when(F.col("same"), F.col("identity"))).alias("identities")
        return known.join(past.groupBy("product").agg(*found, seen), "product", "inner")

    def _cases(self, known: DataFrame) -> DataFrame:
        """Choose each product's `basis`, an earlier outcome that holds; with none, the model is asked."""
        book = self.ledger.book
        past = book.is_past(self.period)
        repeated = past and self.period in book.periods
        steps: list[dict[str, str]] = [
            {
                "personal": "now.outcome.decided_by <=> 'person'",
                "last": "if(now.same, now, last)",
                "by_model": "if(now.same AND now.outcome.decided_by <=> 'model', now, by_model)",
                "suggested": "if(now.same AND now.outcome.model IS NOT NULL, now, suggested)",
                "person": "if(now.same AND now.outcome.decided_by <=> 'person', now, person)",
            },
            {
                # A person's earlier word on this text holds, unless a person has since given another code.
                "theirs": f"""personal AND person IS NOT NULL AND (now.same OR {past}
                    OR person.outcome.status = 'auto' AND person.outcome.code <=> now.outcome.code)""",
                "text": "coalesce(last.text, text)",
                "rule": "rule" if self.has_rules else "last.outcome.rule",
                "rule_code": "rule_code" if self.has_rules else _RULE_CODE.format("last.outcome."),
            },
            {"hold": f"personal AND NOT theirs AND (NOT {past} OR last IS NULL)"},
            {"rule": "if(theirs OR hold, NULL, rule)", "rule_code": "if(theirs OR hold, NULL, rule_code)"},
            {
                "basis": f"""CASE WHEN theirs THEN person.outcome WHEN hold OR {self.rescore} THEN NULL
                    WHEN rule IS NOT NULL THEN suggested.outcome
                    WHEN by_model IS NOT NULL THEN by_model.outcome
                    WHEN suggested.outcome.model_version != {self.version.number}
                    THEN suggested.outcome END""",
                "same_rule": "rule <=> now.outcome.rule AND rule_code <=> "
                + _RULE_CODE.format("now.outcome."),
            },
            {"standing": f"NOT {past} OR now.same AND same_rule"},
            {
                "before": "now.outcome.code",
                "seen": f"""CASE WHEN {repeated} AND NOT standing THEN identities
                    WHEN now.same THEN array(now.identity) ELSE array() END""",
                "cause": """CASE WHEN NOT now.same THEN if(basis IS NULL, 'text_changed', 'text_restored')
                    WHEN same_rule THEN 'rescore' WHEN rule IS NULL THEN 'rule_removed' ELSE 'rule' END""",
            },
        ]
        cases = self._recalled(known)
        for step in steps:
            cases = cases.withColumns({name: F.expr(value) for name, value in step.items()})
        return cases


def _held(rows: DataFrame) -> DataFrame:
    """Where the text under a person's code has changed, the code stays; the model only suggests others."""
    guesses = "concat(array(named_struct('label', code, 'probability', confidence)), alternatives)"
    kept = {
        "code": "previous_code",
        "status": "'review'",
        "decided_by": "'person'",
        "confidence": f"coalesce(get(filter({guesses}, g -> g.label = previous_code), 0).probability, 0)",
        "alternatives": f"slice(filter({guesses}, g -> NOT g.label <=> previous_code), 1, 2)",
        **dict.fromkeys(("parent", "model", "model_version"), "NULL"),
    }
    return rows.withColumns({name: F.expr(f"if(hold, {value}, {name})") for name, value in kept.items()})


def _select(frame: DataFrame, columns: Mapping[str, Column]) -> DataFrame:
    return frame.select(*(column.alias(name) for name, column in columns.items()))
