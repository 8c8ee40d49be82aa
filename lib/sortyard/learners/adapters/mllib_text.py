"""The classic pipeline: Spark NLP's tokens, then MLlib's TF-IDF and logistic regression."""

from pyspark.ml import Pipeline
from pyspark.ml.classification import LogisticRegression
from pyspark.ml.feature import IDF, CountVectorizer
from pyspark.sql import DataFrame

from sortyard.learners.adapters.distributed import FEATURES, OUTPUT, Outputs, in_order, with_classes
from sortyard.learners.fitted import Fitted
from sortyard.learners.material import tokenised
from sortyard.learners.rows import WORDS
from sortyard.settings.learning import Method
from sortyard.text.bags import empty_vocabulary
from sortyard.text.inputs import TEXT
from sortyard.text.languages import detect_languages

COUNTS = "_sortyard_counts"
MOST_COEFFICIENTS = 5_000_000  # L-BFGS keeps some twenty copies on the driver


def fit_mllib_text(_: str, method: Method, rows: DataFrame, __: DataFrame, classes: int) -> Fitted:
    """Stop words and stemmer follow the language of the texts."""
    languages = method.language or detect_languages(rows, TEXT)
    tokens = tokenised(rows, languages)
    with in_order(tokens.frame, WORDS) as words:
        counts = CountVectorizer(inputCol=WORDS, outputCol=COUNTS, vocabSize=MOST_COEFFICIENTS // classes)
        counter = counts.fit(words)
        if not counter.vocabulary:
            raise empty_vocabulary()
        regression = LogisticRegression(
            featuresCol=FEATURES,
            weightCol="share",
            family="multinomial",
            regParam=0.01,
            maxIter=25,
            probabilityCol=OUTPUT,
            rawPredictionCol="",
            predictionCol="",
        )
        pipeline = Pipeline(stages=[counter, IDF(inputCol=COUNTS, outputCol=FEATURES), regression])
        fitted = pipeline.fit(with_classes(words, classes))
    outputs = Outputs(classes=classes, present=list(range(classes)))
    return Fitted([*tokens.stages, *fitted.stages, outputs], {"languages": languages})
