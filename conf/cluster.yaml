# A repository's monthly run. Each run under this model name keeps the last one's topic ids.
#   sortyard cluster --config conf/cluster.yaml --input repository.parquet
text: [title, abstract]
id: id
model: repository-topics
output: topics/documents
topics: topics/list
