"""The classic pipeline: Spark NLP's tokens, then MLlib's TF-IDF and logistic regression."""

from pyspark.ml import Pipeline, PipelineModel
from pyspark.ml.classification import LogisticRegression
from pyspark.ml.feature import IDF, CountVectorizer
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sortyard.errors import InputError
from sortyard.learners.candidates import LONGEST_TEXT, SCHEMA, Candidates
from sortyard.learners.classifier import Classifier, Learned
from sortyard.learners.examples import Examples
from sortyard.learners.linear.fitting import fit_across_workers
from sortyard.learners.ranking import PROBABILITIES, Ranking
from sortyard.runtime.frames import held
from sortyard.runtime.session import session
from sortyard.text.inputs import TEXT, TextInput
from sortyard.text.languages import languages_of
from sortyard.text.tokens import token_stages

WORDS, COUNTS, FEATURES = "_sortyard_words", "_sortyard_counts", "_sortyard_features"
MOST_COEFFICIENTS = 5_000_000  # L-BFGS keeps some twenty copies on the driver
TEXTS_PER_TASK = 50_000


class MllibLogistic(Classifier):
    """Stop words and stemmer follow the language of the texts."""

    def _learn(self, examples: Examples) -> Learned:
        session(nlp=True)
        languages = languages_of(examples.sample.text.head(500).str[:1000].tolist())
        texts = examples.frame.withColumn(TEXT, F.col("text"))
        tokens = Pipeline(stages=token_stages(TEXT, WORDS, languages)).fit(texts)
        tasks = 1 + int(sum(examples.sizes)) // TEXTS_PER_TASK
        ordered = tokens.transform(texts).repartition(tasks, "draw").sortWithinPartitions("draw", "label")
        with held(ordered) as words:
            held_out = [
                self._fit_words(rest, examples.sizes).transform(part).select("draw", "label", *SCHEMA.names)
                for rest, part in examples.splits(words)
            ]
            found = [Candidates.of(part.toPandas().sort_values(["draw", "label"])) for part in held_out]
            model = self._fit_words(words, examples.sizes)
        stages = [TextInput(inputs=self.inputs, longest=LONGEST_TEXT + 1), *tokens.stages, *model.stages]
        return Learned(stages, Candidates.join(found), {"languages": languages})

    def _fit_words(self, words: DataFrame, sizes: list[float]) -> PipelineModel:
        counts = CountVectorizer(inputCol=WORDS, outputCol=COUNTS, vocabSize=MOST_COEFFICIENTS // len(sizes))
        counter = counts.fit(words)
        if not counter.vocabulary:
            raise InputError("The texts have no words but stop words.", "Use --learner linear.")
        weight = F.col("share")
        if self.metric == "macro_f1":
            weight *= F.lit([sum(sizes) / len(sizes) / size for size in sizes])[F.col("label")]
        classes = {"ml_attr": {"type": "nominal", "num_vals": len(sizes)}}
        weighted = words.withColumn("weight", weight).withMetadata("label", classes)
        regression = LogisticRegression(
            featuresCol=FEATURES,
            weightCol="weight",
            family="multinomial",
            regParam=0.01,
            maxIter=25,
            probabilityCol=PROBABILITIES,
            rawPredictionCol="",
            predictionCol="",
        )
        fitted = Pipeline(stages=[counter, IDF(inputCol=COUNTS, outputCol=FEATURES), regression]).fit(
            weighted
        )
        return PipelineModel([*fitted.stages, Ranking(arrays=fit_across_workers(words, 1, None))])
