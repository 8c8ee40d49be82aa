# Spark NLP's embeddings and MLlib's KMeans. For BisectingKMeans, add --algorithm mllib-bisecting.
#   sortyard cluster --config conf/cluster-spark-nlp.yaml --input abstracts.parquet --model topics --output placed
text: text
id: id
engine: spark-nlp
algorithm: mllib-kmeans
k: 23
